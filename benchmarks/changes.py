"""Sounds with known answers: poorer recordings of real speech, steep glides imposed on it, and gliding vowels."""

from collections.abc import Callable

import numpy as np
import soxr
from parselmouth import Sound
from parselmouth.praat import call
from scipy import signal

Change = Callable[[Sound, np.random.Generator], Sound]

VOWELS = {"a": (730, 1090, 2440), "i": (300, 2200, 3000), "o": (500, 850, 2500)}  # formants in Hz
_LOWEST_HZ = 55  # Praat resynthesises nothing under 50 Hz.


def _mixed(sound: Sound, other: np.ndarray, below_db: float) -> Sound:
    """`other` lies this far below the whole file's level. The sum is halved, so that it does not clip."""
    samples = sound.values[0]
    return Sound((samples + other * samples.std() / other.std() * 10 ** (-below_db / 20)) / 2, sound.sampling_frequency)


def offset(sound: Sound, _: np.random.Generator) -> Sound:
    samples = sound.values[0]
    return Sound((samples + abs(samples).max() / 2) / 2, sound.sampling_frequency)


def hum(sound: Sound, random: np.random.Generator, mains_hz: float = 60) -> Sound:
    """Eight harmonics that fall by 6 dB an octave, 15 dB below the speech. Mains are never quite at their rate."""
    phase = 2 * np.pi * (mains_hz + random.uniform(-0.1, 0.1)) * sound.xs()
    return _mixed(sound, sum(np.sin(k * phase + random.uniform(0, 2 * np.pi)) / k for k in range(1, 9)), 15)


def telephone(sound: Sound, _: np.random.Generator) -> Sound:
    """300 to 3,400 Hz, at 8 kHz."""
    band = signal.butter(6, [300, 3400], "bandpass", fs=8000, output="sos")
    return Sound(signal.sosfilt(band, soxr.resample(sound.values[0], sound.sampling_frequency, 8000)) / 2, 8000)


def reverberation(sound: Sound, random: np.random.Generator) -> Sound:
    """The direct sound, and as much again in a diffuse tail that dies by 60 dB in 0.4 s."""
    times_s = np.arange(0, 0.4, sound.dx)
    response = random.normal(size=len(times_s)) * 10 ** (-3 * times_s / 0.4)
    response /= np.linalg.norm(response)
    response[0] = 1
    samples = signal.fftconvolve(sound.values[0], response)[: sound.n_samples]
    return Sound(0.7 * samples / abs(samples).max(), sound.sampling_frequency)


def noise(sound: Sound, random: np.random.Generator) -> Sound:
    return _mixed(sound, random.normal(size=sound.n_samples), 20)


def quiet_stereo(sound: Sound, _: np.random.Generator) -> Sound:
    return Sound(np.outer([0.05, 0.03], soxr.resample(sound.values[0], sound.sampling_frequency, 44100)), 44100)


def with_final_glide(
    sound: Sound, syllable_s: tuple[float, float], size_st: float, duration_s: float, leap_st: float = 0
) -> tuple[Sound, float] | None:
    """Resynthesise the sentence so that its voice ends in a glide. Also gives the time of that end.

    A rise starts low in the speaker's range, or `leap_st` above that, and a fall as high as the penult. Resynthesis can
    only move pitch that is there, so the result is None if the last syllable has no voiced stretch as long as the
    glide, or no room to fall.
    """
    rough_hz = sound.to_pitch_ac(0.01, 60, pitch_ceiling=600).selected_array["frequency"]
    low_hz, high_hz = np.percentile(rough_hz[rough_hz > 0], [15, 85])
    manipulation = call(sound, "To Manipulation", 0.01, 0.6 * low_hz, 1.8 * high_hz)
    pulses_s = call(call(manipulation, "Extract pulses"), "To Matrix").values[0]
    pulses_s = pulses_s[(pulses_s >= syllable_s[0]) & (pulses_s <= syllable_s[1])]
    stretches = np.split(pulses_s, np.flatnonzero(np.diff(pulses_s) > 0.02) + 1)
    if not len(pulses_s) or np.ptp(stretches[-1]) < duration_s:
        return None
    start_s, end_s = stretches[-1][[0, -1]]
    if leap_st and start_s < syllable_s[0] + 0.03:  # Pitch leaps only across a voiceless consonant.
        return None
    melody = call(manipulation, "Extract pitch tier")
    call(melody, "Remove points between", syllable_s[0], sound.xmax)
    from_hz = low_hz * 2 ** (leap_st / 12) if size_st > 0 else call(melody, "Get value at time", syllable_s[0] - 0.03)
    if not from_hz * 2 ** (size_st / 12) >= _LOWEST_HZ:
        return None
    call(melody, "Add point", start_s - 0.001, from_hz)
    glide_s = end_s - duration_s if size_st > 0 else start_s
    for share in np.linspace(0, 1, 21):
        call(melody, "Add point", glide_s + share * duration_s, from_hz * 2 ** (share * size_st / 12))
    call([melody, manipulation], "Replace pitch tier")
    return call(manipulation, "Get resynthesis (overlap-add)"), end_s


def gliding_vowel(
    from_hz: float, to_hz: float, st_per_s: float, formants_hz: tuple[float, ...]
) -> tuple[Sound, Callable[[np.ndarray], np.ndarray]]:
    """A vowel that is all glide, between two silences; and its F0 at any times, which is NaN in the silences."""
    sr, pause_s = 16000, 0.2
    duration_s = abs(12 * np.log2(to_hz / from_hz)) / st_per_s

    def f0_at(times_s: np.ndarray) -> np.ndarray:
        shares = (times_s - pause_s) / duration_s
        return np.where((shares > 0) & (shares < 1), from_hz * (to_hz / from_hz) ** shares, np.nan)

    f0_hz = np.nan_to_num(f0_at(np.arange(0, duration_s + 2 * pause_s, 1 / sr)))
    phase = 2 * np.pi * np.cumsum(f0_hz) / sr
    samples = sum((f0_hz > 0) * (k * f0_hz < 0.45 * sr) * np.sin(k * phase) / k for k in range(1, 90))
    for formant_hz in formants_hz:
        radius = np.exp(-np.pi * (50 + formant_hz / 20) / sr)
        samples = signal.lfilter([1], [1, -2 * radius * np.cos(2 * np.pi * formant_hz / sr), radius**2], samples)
    return Sound(samples / abs(samples).max() / 2 + np.random.default_rng(0).normal(0, 1e-3, len(samples)), sr), f0_at
