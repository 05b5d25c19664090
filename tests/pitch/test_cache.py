import os
import sys

import numpy as np
import pytest
import soundfile

from praat_dualglob.audio.sound import open_audio
from praat_dualglob.model.recipe import DEFAULT, PAPER
from praat_dualglob.pipeline import pitch_of
from praat_dualglob.pitch import tracking
from praat_dualglob.storage import cache
from praat_dualglob.storage.cache import pitch_folder, remembered, trim_cache


@pytest.fixture(autouse=True)
def own_cache(tmp_path, monkeypatch):
    monkeypatch.setenv("PRAAT_DUALGLOB_CACHE", str(tmp_path / "cache"))


def tone(path, *hertz):
    soundfile.write(path, 0.5 * np.sin(2 * np.pi * np.outer(np.arange(8000) / 16000, hertz)), 16000)
    return path


def pitch_hz(audio, tracker=DEFAULT.tracker, method="pyin"):
    return np.nanmedian(pitch_of(audio, tracker, method).f0_hz)


def entries():
    return list(pitch_folder().glob("*.f0"))


def test_a_sound_is_tracked_once(tmp_path, monkeypatch):
    sound = tone(tmp_path / "a.wav", 150)
    first = pitch_of(open_audio(sound), DEFAULT.tracker, "pyin")
    os.utime(*entries(), (0, 0))
    monkeypatch.setattr(tracking, "track_pitch", None)
    np.testing.assert_equal(vars(pitch_of(open_audio(sound), DEFAULT.tracker, "pyin")), vars(first))
    assert entries()[0].stat().st_mtime > 0


def test_another_sound_channel_or_tracker_is_tracked_anew(tmp_path):
    sound = tone(tmp_path / "a.wav", 150, 220)
    status, mix = sound.stat(), open_audio(sound)
    pitch_hz(mix)
    assert [pitch_hz(mix.only(channel)) for channel in (1, 2)] == pytest.approx([150, 220], rel=0.01)
    assert pitch_hz(open_audio(sound, channel=1)) == pytest.approx(150, rel=0.01)
    tone(sound, 300, 220)
    os.utime(sound, ns=(status.st_atime_ns, status.st_mtime_ns))
    for how in ((), (PAPER.tracker,), (DEFAULT.tracker, "praat")):
        assert pitch_hz(open_audio(sound, channel=1), *how) == pytest.approx(300, rel=0.01)
    assert len(entries()) == 7


def test_a_damaged_or_closed_cache_costs_only_time(tmp_path, monkeypatch):
    sound = tone(tmp_path / "a.wav", 150)
    expected = pitch_hz(open_audio(sound))
    [entry] = entries()
    for damaged in (entry.read_bytes()[:-12], b"", bytes(entry.stat().st_size)):
        entry.write_bytes(damaged)
        assert pitch_hz(open_audio(sound)) == expected
    monkeypatch.setenv("PRAAT_DUALGLOB_CACHE", str(sound))
    assert pitch_hz(open_audio(sound)) == expected


def test_the_cache_drops_what_was_used_longest_ago():
    pitch_folder().mkdir(parents=True)
    for age, name in enumerate(["new.f0", "middle.f0", "old.f0", "not-ours.txt"]):
        (pitch_folder() / name).write_bytes(bytes(10_000))
        os.utime(pitch_folder() / name, (1000 - age, 1000 - age))
    trim_cache(limit_bytes=25_000)
    assert sorted(path.name for path in pitch_folder().iterdir()) == ["middle.f0", "new.f0", "not-ours.txt"]


def test_a_long_run_keeps_within_the_limit(monkeypatch):
    monkeypatch.setattr(cache, "LIMIT_BYTES", 400_000)
    for number in range(100):
        remembered(number, np.float32, lambda: np.zeros(2500))
        assert sum(entry.stat().st_size for entry in entries()) <= 400_000


@pytest.mark.skipif(sys.platform == "win32", reason="Windows has no other time of the last change")
def test_a_late_edit_is_noticed_although_the_files_date_was_put_back(tmp_path):
    path, times_s = tmp_path / "a.wav", np.arange(20 * 16000) / 16000
    soundfile.write(path, 0.5 * np.sin(2 * np.pi * 150 * times_s), 16000)
    status = path.stat()
    pitch_hz(open_audio(path))
    soundfile.write(path, 0.5 * np.sin(2 * np.pi * np.where(times_s < 19, 150, 200) * times_s), 16000)
    os.utime(path, ns=(status.st_atime_ns, status.st_mtime_ns))
    assert pitch_of(open_audio(path), DEFAULT.tracker, "pyin").f0_hz[-50] == pytest.approx(200, rel=0.01)
