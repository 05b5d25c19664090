import pytest

from praat_dualglob.audio.sound import Audio
from praat_dualglob.model.files import load_model
from praat_dualglob.pipeline import annotate_grid
from praat_dualglob.settings import Settings
from tests.annotation.recordings import grid_of, sound


@pytest.fixture(scope="session")
def model():
    return load_model(device="cpu")


@pytest.fixture(scope="session")
def audio():
    return Audio.from_praat(sound())


@pytest.fixture(scope="session")
def run(model, audio):
    """Annotates a grid, and holds every result to the rule that a second run changes nothing."""

    def annotate(grid, *, only=None, **settings):
        result = annotate_grid(audio, grid, Settings(**settings), only=only).grid
        assert annotate_grid(audio, result, Settings(**settings), only=only).grid.tiers == result.tiers
        return result

    return annotate


@pytest.fixture(scope="session")
def first(run):
    return run(grid_of())
