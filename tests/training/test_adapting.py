from dataclasses import replace

import numpy as np
import pytest

from praat_dualglob.errors import UsageError
from praat_dualglob.evaluation.scores import calibration
from praat_dualglob.ktobi.patterns import ENDINGS, PATTERNS
from praat_dualglob.model.classifier import features_of, pattern_probabilities
from praat_dualglob.model.files import SIMULATED, load_model, model_to_bytes
from praat_dualglob.model.heads import NEVER, LinearHead
from praat_dualglob.training import retuning
from praat_dualglob.training.adapting import adapt_model
from praat_dualglob.training.data.labelled import Lone
from praat_dualglob.training.data.simulations import simulate_pairs
from praat_dualglob.training.examples import UNLABELLED, simulate_examples

MERGED = {"LHH": "LH", "LLH": "LH"}


@pytest.fixture(scope="module")
def model():
    return load_model(SIMULATED, device="cpu")


@pytest.fixture(scope="module")
def simulated(model):
    examples = simulate_examples(2000, model.recipe, seed=7)
    return replace(examples, fingerprints=np.array([f"{row:012x}" for row in range(len(examples))]))


@pytest.fixture(scope="module")
def taught(simulated):
    return without_endings(simulated[:400])


@pytest.fixture(scope="module")
def unseen(simulated):
    return simulated[500:]


def without_endings(examples):
    return replace(examples, endings=np.full(len(examples), UNLABELLED))


def relabelled(examples, changes):
    return replace(
        examples, patterns=np.array([PATTERNS.index(changes.get(p, p)) for p in PATTERNS])[examples.patterns]
    )


def chances(model, examples):
    features = features_of(model.encoder, examples.contours, model.recipe)
    return pattern_probabilities(model, features, examples.contours.syllables, examples.first_tones)


def right(model, examples):
    return chances(model, examples).argmax(1) == examples.patterns


def test_it_follows_another_convention_and_stays_calibrated(model, taught, unseen, tmp_path):
    start = replace(model, trained_on=frozenset({"f" * 12}))
    result = adapt_model(start, relabelled(taught, MERGED))
    (tmp_path / "model").write_bytes(model_to_bytes(result.model))
    adapted, theirs = load_model(tmp_path / "model", device="cpu"), relabelled(unseen, MERGED)
    changed = theirs.patterns != unseen.patterns
    assert right(model, theirs[changed]).mean() < 0.3
    assert right(adapted, theirs[changed]).mean() > 0.7
    assert right(adapted, theirs).mean() > right(model, unseen).mean() - 0.02
    assert calibration(chances(adapted, theirs).max(1), right(adapted, theirs)).error < 0.05
    held = result.patterns
    assert (held.after.argmax(1) == held.labels).mean() == pytest.approx(right(adapted, theirs).mean(), abs=0.06)
    assert adapted.trained_on == {"f" * 12, *taught.fingerprints}
    with pytest.raises(UsageError, match="not learned from already"):
        adapt_model(adapted, taught)


def test_it_keeps_patterns_that_the_data_lacks(model, taught, unseen):
    low = PATTERNS.index("L")
    result = adapt_model(model, relabelled(taught[taught.patterns >= low], MERGED))
    high = unseen[unseen.patterns < low]
    assert result.patterns.changed
    assert right(result.model, high).mean() > right(model, high).mean() - 0.03


def test_it_learns_a_pattern_that_the_start_never_saw(model, taught, unseen):
    lacking = np.array(PATTERNS) == "LHH"
    head = LinearHead(model.pattern_head.weights * ~lacking, np.where(lacking, NEVER, model.pattern_head.bias))
    start, wanted = replace(model, pattern_head=head), unseen[lacking[unseen.patterns]]
    assert not right(start, wanted).any()
    assert right(adapt_model(start, taught).model, wanted).mean() > 0.5


@pytest.mark.parametrize(
    "case", ["same convention", "one speaker", "two patterns", "corrections only", "lone contours"]
)
def test_unseen_speakers_get_no_worse(model, simulated, taught, unseen, case):
    options = {}
    if case == "one speaker":
        taught = replace(taught[:60], speakers=np.full(60, "only"))
    elif case == "two patterns":
        taught = taught[np.isin(taught.patterns, [PATTERNS.index("LH"), PATTERNS.index("LHLH")])]
    elif case == "corrections only":
        taught, options = without_endings(simulated[~right(model, simulated)]), {"selected": True}
        unseen = simulate_examples(1500, model.recipe, seed=8)
    elif case == "lone contours":
        options = {"lone": Lone(has_sound=False, has_counts=True, has_text=True)}
        taught = without_endings(simulate_pairs(400, model.recipe, options["lone"], seed=9)[1])
    assert right(adapt_model(model, taught, **options).model, unseen).mean() > right(model, unseen).mean() - 0.015


def test_it_follows_boundary_tones_and_labels_longer_than_the_ap(model, simulated, unseen):
    def theirs(examples):
        endings = np.where(examples.endings == ENDINGS.index("HL%"), ENDINGS.index("H%"), examples.endings)
        return replace(relabelled(examples, {"LH": "LHLH"}), endings=endings)

    adapted = adapt_model(model, theirs(simulated[:500])).model
    short = unseen[(unseen.patterns == PATTERNS.index("LH")) & (unseen.contours.syllables < 4)]
    assert right(adapted, theirs(short)).mean() > 0.6
    features = features_of(model.encoder, unseen[unseen.endings == ENDINGS.index("HL%")].contours, model.recipe)
    before, after = (each.ending_head.scores(features).argmax(1) == ENDINGS.index("H%") for each in (model, adapted))
    assert before.mean() < 0.3 < 0.6 < after.mean()


def test_fine_tuning_learns_what_the_heads_alone_cannot(model, taught, unseen, monkeypatch):
    """In this laboratory's contours, pitch stands where the encoder expects loudness."""

    def theirs(examples):
        values = examples.contours.values.copy()
        values[:, 4], values[:, :3] = values[:, 1], 0
        return replace(examples, contours=replace(examples.contours, values=values))

    for name, value in ("FOLDS", 2), ("_SIMULATED", 200), ("_MOST_PRESENTATIONS", 5000), ("_LEARNING_RATE", 0.02):
        monkeypatch.setattr(retuning, name, value)
    result, heads = retuning.adapt_fully(model, theirs(taught)), adapt_model(model, theirs(taught))
    assert result.is_tuned
    assert result.model.trained_on == set(taught.fingerprints)
    assert right(result.model, theirs(unseen)).mean() > right(heads.model, theirs(unseen)).mean() + 0.02


def test_refusals_say_why(model, taught):
    with pytest.raises(UsageError, match="at least 20 labelled APs, and there are 5"):
        adapt_model(model, taught[:5])
    with pytest.raises(UsageError, match="trees cannot be moved"):
        adapt_model(replace(model, recipe=replace(model.recipe, head="rf")), taught)
