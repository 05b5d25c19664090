"""Changes to a labelled sentence that leave its labels true: the room, tempo, pitch range, pauses and the aligner."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from itertools import pairwise
from random import Random

import numpy as np
from numpy.typing import NDArray
from scipy import fft

from praat_dualglob.contours.cleaning import to_hertz, to_semitones
from praat_dualglob.pitch.track import PitchTrack
from praat_dualglob.textgrid.tiers import Item
from praat_dualglob.utterance import AP

_FADE_S = 0.02
_SHORTEST_SYLLABLE_S = 0.03

Samples = NDArray[np.float32]


def in_a_room(samples: Samples, sr: float, random: Random) -> Samples:
    """With echo, a thinner band and noise, each by chance."""
    noise = np.random.default_rng(random.getrandbits(64))
    size = fft.next_fast_len(len(samples) + round(sr), real=True)
    spectrum, frequencies_hz = fft.rfft(samples, size), fft.rfftfreq(size, 1 / sr).astype(np.float32) + 1
    if random.random() < 0.65:
        decay_s = random.uniform(0.15, 0.8)
        times_s = np.arange(0, decay_s, 1 / sr)
        response = noise.standard_normal(len(times_s)) * 10 ** (-3 * times_s / decay_s)
        response *= 10 ** (random.uniform(-18, 0) / 20) / np.linalg.norm(response)
        response[0] = 1
        spectrum *= fft.rfft(response.astype(np.float32), size)
    if random.random() < 0.4:
        spectrum /= np.sqrt(1 + (random.uniform(80, 350) / frequencies_hz) ** 4)
    if random.random() < 0.6:
        hiss = noise.standard_normal(2 * len(spectrum), np.float32).view(np.complex64)
        hiss /= (frequencies_hz + 100) ** random.uniform(0, 1)
        spectrum += hiss * (np.linalg.norm(spectrum) / np.linalg.norm(hiss) * 10 ** (random.uniform(-35, -12) / 20))
    return fft.irfft(spectrum, size)[: len(samples)]


def with_pause(
    samples: Samples, sr: float, words: Sequence[AP], at_s: float, pause_s: float
) -> tuple[Samples, tuple[AP, ...]]:
    """A hesitation: silence at a word's end, with none of the lengthening or melody that ends an IP."""
    cut = round(at_s * sr)
    faded = samples * (abs(np.arange(len(samples), dtype=np.float32) - cut) / np.float32(_FADE_S * sr)).clip(max=1)
    later = moved([word for word in words if word.end_s > at_s], lambda time_s: time_s + pause_s)
    return np.insert(faded, cut, np.zeros(round(pause_s * sr))), (*words[: len(words) - len(later)], *later)


def moved(words: Sequence[AP], clock: Callable[[float], float]) -> tuple[AP, ...]:
    return tuple(_with_edges(word, [clock(edge_s) for edge_s in _edges_s(word)]) for word in words)


def with_range(track: PitchTrack, factor: float) -> PitchTrack:
    """Every movement `factor` times as wide."""
    pitch_st = to_semitones(track.f0_hz)
    middle_st = np.nanmedian(pitch_st)
    return replace(track, f0_hz=to_hertz(middle_st + factor * (pitch_st - middle_st)).astype(np.float32))


def misaligned(words: Sequence[AP], random: Random) -> tuple[AP, ...]:
    """As another aligner might time them: each edge a little off, and words reaching into the pauses."""
    error_s, lag_s = random.choice((0, 0.008, 0.015, 0.022)), random.gauss(0, 0.006)
    reach_s = random.choice((0.005, 0.03, 0.08))
    timed: list[AP] = []
    for number, word in enumerate(words):
        before_s = word.start_s - words[number - 1].end_s if number else 1
        after_s = words[number + 1].start_s - word.end_s if number + 1 < len(words) else 0.3
        edges_s = [edge_s + lag_s + random.gauss(0, error_s) for edge_s in _edges_s(word)]
        edges_s[0] -= random.uniform(0, reach_s)
        if timed and (before_s <= 0 or edges_s[0] < timed[-1].end_s + 0.03):
            edges_s[0] = timed[-1].end_s
        edges_s[-1] += min(random.expovariate(1 / reach_s), after_s)
        for edge in range(1, len(edges_s)):
            edges_s[edge] = max(edges_s[edge], edges_s[edge - 1] + _SHORTEST_SYLLABLE_S)
        timed.append(_with_edges(word, edges_s))
    return tuple(timed)


def _edges_s(word: AP) -> list[float]:
    return [*(syllable.start_s for syllable in word.syllables), word.end_s]


def _with_edges(word: AP, edges_s: Sequence[float]) -> AP:
    spans_s = zip(pairwise(edges_s), word.syllables, strict=True)
    syllables = tuple(Item(*span_s, syllable.text) for span_s, syllable in spans_s)
    return replace(word, start_s=edges_s[0], end_s=edges_s[-1], syllables=syllables)
