import os
import shutil
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parent.parent
SPEECH_PARTS = ("read", "more-read", "read-aligner", "more-talks", "other-aligners", "index.tsv")


def _lacking(reason):
    (pytest.fail if os.environ.get("DUALGLOB_REQUIRE_PROGRAMS") else pytest.skip)(reason)


@pytest.fixture(scope="session")
def speech():
    """Real Korean speech, which lies beside the checkout because its licences keep it out."""
    folder = ROOT.parent / "shared" / "speech"
    if not folder.is_dir():
        pytest.skip("no real speech in ../shared/speech")
    if missing := [part for part in SPEECH_PARTS if not (folder / part).exists()]:
        _lacking(f"../shared/speech lacks {', '.join(missing)}")
    return folder


@pytest.fixture(scope="session")
def examples():
    """The synthetic sentences. Copy them before annotating in place."""
    return ROOT / "examples"


@pytest.fixture(scope="session")
def program():
    """Finds a system program for a test, which is skipped without it, except in CI."""

    def find(name):
        path = shutil.which(f"{name}.exe" if sys.platform == "win32" else name)
        if path is None:
            _lacking(f"{name} is not installed")
        return path

    return find


@pytest.fixture(scope="session", autouse=True)
def user_data(tmp_path_factory):
    """Keeps the notes of where models lie, and the cache, out of the developer's own folder."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("XDG_DATA_HOME", str(tmp_path_factory.mktemp("data")))
        patch.setenv("PRAAT_DUALGLOB_CACHE", str(tmp_path_factory.mktemp("cache")))
        yield
