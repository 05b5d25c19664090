import struct

import numpy as np
import parselmouth
import pytest
import soundfile
from parselmouth.praat import call

from praat_dualglob.audio.sound import Audio, check_cover, open_audio
from praat_dualglob.errors import DualGlobError
from praat_dualglob.textgrid.grid import Grid

LONG = 2**20 + 70_000  # Over one block of a stereo file.


def noise(count, seed=0):
    return np.convolve(np.random.default_rng(seed).normal(size=count), np.full(8, 0.03), "same")


def write(path, *channels, sr=16000, **options):
    soundfile.write(path, np.stack(channels, axis=1), sr, **options)
    return path


def samples(audio):
    return np.concatenate(list(audio.blocks()))


@pytest.mark.parametrize(
    ("name", "sr", "subtype"),
    [
        ("a.wav", 8000, "PCM_16"),
        ("말 1.WAV", 96000, "PCM_24"),
        ("a.wav", 44100, "FLOAT"),
        ("a.FLAC", 22050, "PCM_24"),
        ("a.aiff", 48000, "PCM_16"),
    ],
)
def test_formats(name, sr, subtype, tmp_path):
    audio = open_audio(write(tmp_path / name, noise(sr), sr=sr, subtype=subtype))
    assert (audio.sr, audio.start_s, audio.end_s) == (sr, 0, pytest.approx(1))
    assert isinstance(audio.sr, int)
    assert samples(audio).dtype == np.float32
    np.testing.assert_allclose(samples(audio), noise(sr), atol=1e-4)


@pytest.mark.parametrize("name", ["a.wav", "a.flac", "a.mp3"])
def test_a_long_file_has_the_samples_and_times_of_praats_whole_sound(name, tmp_path):
    signal = noise(2 * LONG)
    signal[2**20 - 40_000 : 2**20 + 40_000] = 0  # A pause where two blocks meet.
    path = write(tmp_path / name, signal, -signal, sr=44100)
    sound, audio = parselmouth.Sound(str(path)), open_audio(path, channel=1)
    whole = sound.values[0].astype(np.float32)
    np.testing.assert_array_equal(audio.part(45, 50), whole[45 * 44100 : 50 * 44100])
    assert [len(block) for block in audio.blocks()] == [2**20, 2**20, len(whole) - 2**21]
    np.testing.assert_array_equal(samples(audio)[1:], whole[1:])
    np.testing.assert_array_equal(audio.part(1, 99), whole[44100:])
    assert audio.end_s == pytest.approx(sound.xmax)


@pytest.mark.parametrize("count", [8000, LONG])
@pytest.mark.parametrize(("left", "right"), [(1, 1), (1, -1), (1, 0), (0, 1), (0.5, -1)])
def test_stereo_neither_cancels_nor_fades(left, right, count, tmp_path):
    signal = noise(count)
    audio = open_audio(write(tmp_path / "a.wav", left * signal, right * signal))
    np.testing.assert_allclose(samples(audio), signal, atol=2e-4)


def test_a_voice_on_each_channel(tmp_path):
    first, second = np.r_[noise(4000), np.zeros(4000)], np.r_[np.zeros(4000), noise(4000, seed=1)]
    path = write(tmp_path / "a.wav", first, second, subtype="FLOAT")
    np.testing.assert_allclose(np.abs(samples(open_audio(path))), np.abs(first + second) / 2, rtol=0.1, atol=1e-6)
    np.testing.assert_allclose(samples(open_audio(path, channel=2)), second, atol=1e-6)
    with pytest.raises(DualGlobError, match="no channel 3"):
        open_audio(path, channel=3)


def test_praats_own_file_keeps_its_start_time(tmp_path):
    sound = parselmouth.Sound(noise(8000), 16000, start_time=2.5)
    call(sound, "Save as binary file", str(tmp_path / "a.Sound"))
    for audio in open_audio(tmp_path / "a.Sound"), Audio.from_praat(sound):
        assert (audio.start_s, audio.end_s) == (2.5, 3)
        np.testing.assert_allclose(audio.part(0, 2.6), noise(8000)[:1600], atol=1e-6)
        assert len(audio.part(5, 6)) == 0


@pytest.mark.parametrize("name", ["a.wav", "a.aiff", "a.flac", "a.mp3"])
@pytest.mark.parametrize("kept", [0, 20, 80, 3000])
def test_a_cut_file_is_reported(name, kept, tmp_path):
    path = write(tmp_path / name, noise(32000))
    path.write_bytes(path.read_bytes()[:kept])
    with pytest.raises(DualGlobError, match="truncated" if kept else "empty"):
        open_audio(path)


@pytest.mark.parametrize("count", [32000, LONG])
@pytest.mark.parametrize("replacement", [b"", b"\x55" * 2000, bytes(2000)], ids=["dropped", "overwritten", "zeroed"])
def test_damage_inside_a_flac_is_reported(count, replacement, tmp_path):
    path = write(tmp_path / "a.flac", noise(count), noise(count, 1))
    data = path.read_bytes()
    path.write_bytes(data[:20000] + replacement + data[22000:])
    with pytest.raises(DualGlobError, match="FLAC file is truncated or damaged"):
        samples(open_audio(path))


def test_a_flac_whose_header_has_the_wrong_length(tmp_path):
    path = write(tmp_path / "a.flac", noise(32000))
    data, whole = path.read_bytes(), samples(open_audio(path))

    def claiming(count):
        path.write_bytes(data[:22] + count.to_bytes(4) + data[26:])
        return samples(open_audio(path))

    np.testing.assert_array_equal(claiming(5000), whole[:5000])  # on which Praat's own reader crashes
    for count, cause in [(0, "does not state its length"), (50000, "truncated")]:
        with pytest.raises(DualGlobError, match=cause):
            claiming(count)


def test_tags_around_a_flac_do_no_harm(tmp_path):
    path = write(tmp_path / "a.flac", noise(32000))
    whole = samples(open_audio(path))
    path.write_bytes(b"ID3\3\0\0\0\0\1\0" + bytes(128) + path.read_bytes() + b"TAG" + bytes(125))
    np.testing.assert_array_equal(samples(open_audio(path)), whole)


def test_a_wav_that_lacks_only_its_last_sample_is_reported(tmp_path):
    path = write(tmp_path / "a.wav", noise(8000))
    path.write_bytes(path.read_bytes()[:-2])
    with pytest.raises(DualGlobError, match="truncated"):
        open_audio(path)


def test_a_header_that_claims_gigabytes(tmp_path):
    path = write(tmp_path / "a.wav", noise(8000))
    data = path.read_bytes()
    path.write_bytes(data[:40] + struct.pack("<I", 2 * 10**9) + data[44:])
    with pytest.raises(DualGlobError, match="truncated"):
        open_audio(path)


@pytest.mark.parametrize("count", [16000, LONG])
def test_nan_is_reported_with_its_time(count, tmp_path):
    signal = noise(count)
    signal[8000] = np.nan
    with pytest.raises(DualGlobError, match=r"NaN or infinite at 0\.500 s"):
        samples(open_audio(write(tmp_path / "a.wav", noise(count), signal, subtype="FLOAT")))


def test_other_faults(tmp_path):
    (tmp_path / "text.wav").write_text("not a sound, whatever its name")
    for path, cause in [
        (write(tmp_path / "none.wav", np.zeros(0)), "empty"),
        (write(tmp_path / "slow.wav", noise(100), sr=100), "sampling rate is 100 Hz"),
        (write(tmp_path / "wide.wav", *[noise(100)] * 65), "has 65 channels"),
        (tmp_path / "text.wav", "format that Praat does not read"),
        (tmp_path / "missing.wav", "cannot be read"),
    ]:
        with pytest.raises(DualGlobError, match=cause):
            open_audio(path)


def test_how_a_grid_may_cover_its_sound():
    audio = Audio.from_praat(parselmouth.Sound(np.zeros(80000), 8000))

    def cover(start_s, end_s, last_labelled_s):
        return check_cover(audio, Grid.from_praat(parselmouth.TextGrid(start_s, end_s, ["AP"])), last_labelled_s)

    assert cover(0, 9.975, 9.975) is None
    assert cover(0, 10.03, 10.03) is None
    assert "covers 0.00 to 5.00 s" in cover(0, 5, 5)
    assert "covers 4.00 to 10.00 s" in cover(4, 10, 9)
    assert "covers 0.00 to 20.00 s" in cover(0, 20, 9)
    with pytest.raises(DualGlobError, match=r"10\.50 s, beyond the sound"):
        cover(0, 10.5, 10.5)
