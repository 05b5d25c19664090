"""How labels stand up to steep glides and poor recordings, with default options. Prints Markdown.

    python -m benchmarks.robustness CORPUS... [--seed N]

Each corpus holds sentences of one speaker each, with the tiers AP and syllable.
"""

import argparse
import shutil
from dataclasses import replace
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

import numpy as np
import parselmouth

from benchmarks import changes
from benchmarks.running import annotate, print_columns
from praat_dualglob.model.recipe import DEFAULT
from praat_dualglob.phrasing.utterances import read_utterances
from praat_dualglob.pitch.tracking import track_pitch
from praat_dualglob.settings import Settings
from praat_dualglob.textgrid.grid import read_grid
from praat_dualglob.textgrid.praat import build_textgrid
from praat_dualglob.textgrid.tiers import Item, Tier

TRACKERS = ("pyin", "praat")
RECORDINGS: dict[str, changes.Change] = {
    "a DC offset half the peak": changes.offset,
    "60 Hz hum with harmonics at 15 dB": changes.hum,
    "50 Hz hum, the same": partial(changes.hum, mains_hz=50),
    "telephone band": changes.telephone,
    "reverberation of 0.4 s": changes.reverberation,
    "noise at 20 dB": changes.noise,
    "a quiet 44.1 kHz stereo copy": changes.quiet_stereo,
}


class Ending(NamedTuple):
    """A glide of 0.1 to 0.2 s. With `cut`, the tiers leave out 40% to all of it."""

    sizes_st: tuple[float, float]
    leaps_st: tuple[float, float] = (0, 0)
    cut: bool = False


ENDINGS = {
    "Steep rise": Ending((9, 20)),
    "Steep rise after the AP's end": Ending((9, 20), cut=True),
    "Leap across a consonant": Ending((0.5, 6), leaps_st=(9, 16)),
    "Steep fall": Ending((-14, -8)),
}
RISING = ("H%", "LH%")


def sounds_in(corpus: Path) -> list[Path]:
    return sorted(path for path in corpus.rglob("*") if path.suffix in (".wav", ".flac"))


def changed_copy(corpus: Path, target: Path, change: changes.Change, seed: int) -> Path:
    random = np.random.default_rng(seed)
    for path in sounds_in(corpus):
        copy = target / path.relative_to(corpus)
        copy.parent.mkdir(parents=True, exist_ok=True)
        change(parselmouth.Sound(str(path)), random).save(str(copy.with_suffix(".wav")), "WAV")
        shutil.copyfile(path.with_suffix(".TextGrid"), copy.with_suffix(".TextGrid"))
    return target


def gliding_copy(corpus: Path, target: Path, ending: Ending, seed: int) -> Path:
    random = np.random.default_rng(seed)
    target.mkdir()
    for number, path in enumerate(sounds_in(corpus)):
        [voice] = read_utterances(read_grid(path.with_suffix(".TextGrid")).tiers, Settings())
        phrases, syllables = list(voice.units), [syllable for unit in voice.units for syllable in unit.syllables]
        size_st, duration_s, lost = random.uniform(*ending.sizes_st), random.uniform(0.1, 0.2), random.uniform(0.4, 1)
        last, leap_st = syllables[-1], random.uniform(*ending.leaps_st)
        sound = parselmouth.Sound(str(path))
        made = changes.with_final_glide(sound, (last.start_s, last.end_s), size_st, duration_s, leap_st)
        if made is None:
            continue
        sound, voice_end_s = made
        if ending.cut:
            end_s = max(voice_end_s - lost * duration_s, last.start_s + 0.04)
            phrases[-1], syllables[-1] = replace(phrases[-1], end_s=end_s), last._replace(end_s=end_s)
        tiers = [
            Tier(name, tuple(Item(unit.start_s, unit.end_s, unit.text) for unit in units))
            for name, units in (("AP", phrases), ("syllable", syllables))
        ]
        build_textgrid(tiers, 0, max(sound.xmax, last.end_s)).save(str(target / f"{number}.TextGrid"))
        sound.scale_peak(0.7)
        sound.save(str(target / f"{number}.wav"), "WAV")
    return target


def last_tones(rows: list[dict[str, str]]) -> list[str]:
    return list({row["file"]: row["boundary_tone"] for row in rows}.values())


def column(corpus: Path, work: Path, seed: int) -> dict[str, str]:
    cells = {}
    for name, ending in ENDINGS.items():
        copy = gliding_copy(corpus, work / name, ending, seed)
        for tracker in TRACKERS:
            tones = last_tones(annotate(copy, work / f"{name} {tracker}", "--pitch", tracker))
            rising, low = np.isin(tones, RISING).mean(), np.equal(tones, "L%").mean()
            cells[f"{name}, `{tracker}`: H% or LH%; L%"] = f"{rising:.1%}; {low:.1%} of {len(tones)}"
    clean = annotate(corpus, work / "clean")
    others = {"`--pitch praat`": annotate(corpus, work / "praat", "--pitch", "praat")}
    for name, change in RECORDINGS.items():
        others[name] = annotate(changed_copy(corpus, work / name, change, seed), work / f"{name} out")
    for name, rows in others.items():
        same = [one["pattern"] == other["pattern"] for one, other in zip(clean, rows, strict=True)]
        cells[f"Same pattern: {name}"] = f"{np.mean(same):.1%}"
    return cells


def tracked_share(tracker: str) -> float:
    """Of the frames of vowels that glide at 160 semitones a second, those within a semitone."""
    errors_st = []
    for formants_hz in changes.VOWELS.values():
        for span_hz in (80, 160), (110, 330), (200, 600), (350, 700), (80, 700):
            for from_hz, to_hz in span_hz, span_hz[::-1]:
                sound, f0_at = changes.gliding_vowel(from_hz, to_hz, 160, formants_hz)
                track = track_pitch(sound.values[0], sound.sampling_frequency, DEFAULT.tracker, method=tracker)
                true_hz = f0_at(track.times_s)
                errors_st.append(12 * np.log2(track.f0_hz / true_hz)[np.isfinite(true_hz)])
    return np.mean(abs(np.concatenate(errors_st)) <= 1)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpora", type=Path, nargs="+")
    parser.add_argument("--seed", type=int, default=1)
    arguments = parser.parse_args()
    columns = {}
    for corpus in arguments.corpora:
        with TemporaryDirectory() as scratch:
            columns[f"`{corpus.name}`"] = column(corpus, Path(scratch), arguments.seed)
    print_columns(columns)
    shares = ", ".join(f"{tracked_share(tracker):.1%} with `{tracker}`" for tracker in TRACKERS)
    print(f"\nFrames within 1 semitone on glides of ±160 semitones a second, 80–700 Hz: {shares}")


if __name__ == "__main__":
    main()
