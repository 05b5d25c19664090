import shutil

import parselmouth
import pytest
from parselmouth.praat import call

from praat_dualglob import DualGlobError, annotate


@pytest.fixture
def paths(examples, tmp_path):
    return [shutil.copy(examples / f"woman/weather{suffix}", tmp_path) for suffix in (".wav", ".TextGrid")]


def patterns(result):
    return [ap.pattern for ap in result.phrases]


@pytest.mark.parametrize("kind", ["Pitch", "PitchTier", "stylised"])
def test_praats_own_track_gives_the_same_labels(paths, tmp_path, kind):
    pitch = parselmouth.Sound(paths[0]).to_pitch()
    pitch = pitch if kind == "Pitch" else call(pitch, "Down to PitchTier")
    if kind == "stylised":
        call(pitch, "Stylize", 0.5, "semitones")
    pitch.save(str(tmp_path / f"weather.{pitch.class_name}"))
    assert patterns(annotate(*paths, pitch="file")) == patterns(annotate(*paths))


def test_the_labels_follow_the_file_and_not_the_sound(paths, tmp_path):
    tier = call("Create PitchTier", "falling", 0, 4.26)
    for ap in annotate(*paths).phrases:
        call(tier, "Add point", ap.start_s + 0.01, 280)
        call(tier, "Add point", ap.end_s - 0.01, 160)
    tier.save(str(tmp_path / "weather.PitchTier"))
    assert {pattern[-1] for pattern in patterns(annotate(*paths, pitch="file"))} == {"L"}


def test_a_missing_or_wrong_file_is_named(paths, tmp_path):
    with pytest.raises(DualGlobError, match="neither is there"):
        annotate(*paths, pitch="file")
    shutil.copy(paths[1], tmp_path / "weather.Pitch")
    with pytest.raises(DualGlobError, match="holds a TextGrid"):
        annotate(*paths, pitch="file")
