"""Audible sentences with TextGrids: Praat's Korean synthesiser says the syllables, and a melody is imposed."""

from collections.abc import Sequence
from functools import cache
from pathlib import Path
from random import Random
from tempfile import TemporaryDirectory

import numpy as np
import parselmouth
from numpy.typing import NDArray
from parselmouth.praat import call

from praat_dualglob.contours.cleaning import to_hertz, to_semitones
from praat_dualglob.errors import UsageError
from praat_dualglob.simulation.script import draw_speaker
from praat_dualglob.simulation.utterances import intone
from praat_dualglob.storage.saving import save_grid, write_atomically
from praat_dualglob.textgrid.grid import Grid
from praat_dualglob.textgrid.praat import build_textgrid
from praat_dualglob.textgrid.tiers import Item, Tier
from praat_dualglob.utterance import AP

SR = 16000
STEP_S = 0.01
_HIGHEST_MAN_HZ = 160
_FADE_S = 0.006
_UTTERANCES_PER_SPEAKER = 5


def write_speech(folder: Path, *, count: int, seed: int) -> int:
    """Write utterances of nonsense syllables, a subfolder per speaker, until they hold `count` APs; say how many."""
    if folder.exists() and (not folder.is_dir() or any(folder.iterdir())):
        raise UsageError(f"{folder} is not an empty folder. Name a new one.")
    random = Random(seed)
    written = aps = 0
    while aps < count:
        number, take = divmod(written, _UTTERANCES_PER_SPEAKER)
        if not take:
            speaker = draw_speaker(random)
        planned, melody_st, patterns = intone(random, speaker, STEP_S)
        parts = [tuple(Item(s.start_s, s.end_s, s.text) for s in phrase.syllables) for phrase in planned]
        phrases = [AP(p[0].start_s, p[-1].end_s, "".join(s.text for s in p), p) for p in parts]
        f0_hz = to_hertz(melody_st + to_semitones(speaker.median_hz))
        stem = folder / f"s{number + 1:03}" / f"s{number + 1:03}-{take + 1}"
        write_recording(stem, phrases, f0_hz, patterns, [phrase.boundary_tone for phrase in planned])
        written += 1
        aps += len(phrases)
    return written


def write_recording(
    stem: Path,
    phrases: Sequence[AP],
    f0_hz: NDArray[np.float64],
    patterns: Sequence[str],
    boundary_tones: Sequence[str],
) -> None:
    """A WAV file, and a TextGrid with the tiers AP, syllable, pattern and boundary. `f0_hz` has a value every 10 ms."""
    sound = speak(phrases, f0_hz)

    def tier(name: str, units: Sequence[AP | Item], labels: Sequence[str]) -> Tier:
        spans_s = [(round(unit.start_s, 3), round(unit.end_s, 3)) for unit in units]
        return Tier(name, tuple(Item(*span_s, label) for span_s, label in zip(spans_s, labels, strict=True)))

    syllables = [syllable for phrase in phrases for syllable in phrase.syllables]
    tiers = [
        tier("AP", phrases, [phrase.text for phrase in phrases]),
        tier("syllable", syllables, [syllable.text for syllable in syllables]),
        tier("pattern", phrases, patterns),
        tier("boundary", phrases, [tone or "-" for tone in boundary_tones]),
    ]
    save_grid(
        Grid.from_praat(build_textgrid(tiers, 0, sound.xmax)).to_bytes(), stem.with_suffix(".TextGrid"), expected=None
    )
    with TemporaryDirectory() as scratch:
        wav = Path(scratch, "speech.wav")
        sound.save(str(wav), "WAV")
        write_atomically(stem.with_suffix(".wav"), wav.read_bytes())


def speak(phrases: Sequence[AP], f0_hz: NDArray[np.float64]) -> parselmouth.Sound:
    """Syllables are said one by one, because the synthesiser's own times for them are not exact."""
    voice = "Male1" if np.median(f0_hz) < _HIGHEST_MAN_HZ else "Female2"
    samples = np.zeros(round(len(f0_hz) * STEP_S * SR))
    for syllable in (syllable for phrase in phrases for syllable in phrase.syllables):
        said = _say(syllable.text, voice)
        stretch = min((syllable.end_s - syllable.start_s + _FADE_S) / said.duration, 3)
        part = said.lengthen(70, 400, stretch).values[0]
        edge = np.minimum(np.arange(len(part)), np.arange(len(part))[::-1]) / (_FADE_S * SR)
        first = round(syllable.start_s * SR)
        samples[first : first + len(part)] += part * edge.clip(max=1)
    manipulation = call(parselmouth.Sound(samples, SR), "To Manipulation", STEP_S, 70, 400)
    melody = call("Create PitchTier", "melody", 0, len(samples) / SR)
    for frame in range(0, len(f0_hz), 2):
        call(melody, "Add point", frame * STEP_S, float(f0_hz[frame]))
    call([melody, manipulation], "Replace pitch tier")
    sound = call(manipulation, "Get resynthesis (overlap-add)")
    sound.scale_peak(0.7)
    return sound


@cache
def _say(text: str, voice: str) -> parselmouth.Sound:
    synthesiser = call("Create SpeechSynthesizer", "Korean", voice)
    call(synthesiser, "Speech output settings", SR, 0.0, 1.0, 0.0, 190, "IPA")
    samples = call(synthesiser, "To Sound", text, "no")[0].values[0]
    audible = np.flatnonzero(abs(samples) > 0.04 * abs(samples).max())
    return parselmouth.Sound(samples[audible[0] : audible[-1]], SR)
