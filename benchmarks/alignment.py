"""The aligner and the check of fit, on speakers that the weights did not learn from. Prints Markdown.

    python -m praat_dualglob.training.aligner ../shared/speech --out held-out.safetensors \\
        --hold-out ava neb pfi emg nel pmc
    python -m benchmarks.alignment ../shared/speech held-out.safetensors

The reference times are koreanfa's, uncorrected.
"""

import argparse
import csv
import time
import tracemalloc
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from difflib import SequenceMatcher
from functools import cached_property
from pathlib import Path
from statistics import mean

import numpy as np
import soxr
from parselmouth import praat
from safetensors import safe_open
from safetensors.numpy import load_file

from benchmarks.running import print_columns
from praat_dualglob.alignment.fit import check_fit
from praat_dualglob.alignment.hearing import Heard, Weights, hear
from praat_dualglob.alignment.words import Alignment, align_inside, align_text
from praat_dualglob.audio.sound import open_audio
from praat_dualglob.compiling import Floats
from praat_dualglob.errors import DualGlobError
from praat_dualglob.model.files import load_model
from praat_dualglob.pitch.track import PitchTrack
from praat_dualglob.pitch.tracking import track_pitch
from praat_dualglob.textgrid.grid import read_grid
from praat_dualglob.textgrid.speech import Spoken
from praat_dualglob.textgrid.tiers import Item

SR = 16000
CLOSE_S = 0.0505  # Times are whole frames, give or take rounding.
MP3_DELAYS_S = (0.037, 0.05, 0.066)
ENGLISH = (
    "The north wind and the sun were disputing which was the stronger, when a traveller came along in a warm cloak."
)

Units = list[list[Item]]


@dataclass(frozen=True)
class Clip:
    samples: Floats
    words: Units  # the reference syllables of each
    weights: Weights

    @property
    def end_s(self) -> float:
        return len(self.samples) / SR

    @property
    def spans(self) -> list[Item]:
        return [Item(word[0].start_s, word[-1].end_s, "".join(each.text for each in word)) for word in self.words]

    @property
    def text(self) -> str:
        return " ".join(span.text for span in self.spans)

    @cached_property
    def heard(self) -> Heard:
        return hear([self.samples], SR, start_s=0, weights=self.weights)

    @cached_property
    def track(self) -> PitchTrack:
        return track_pitch(self.samples, SR, load_model(None).recipe.tracker)

    def align(self, text: str = "") -> Alignment:
        try:
            return align_text(self.heard, text or self.text, 0, self.end_s)
        except DualGlobError:
            return Alignment((), ())


def read_clips(speech: Path, folders: Sequence[str], speakers: Sequence[str], weights: Weights) -> Iterator[Clip]:
    """Of all speakers, if none is named."""
    with (speech / "index.tsv").open(encoding="utf-8") as table:
        names = [Path(row["file"]) for row in csv.DictReader(table, delimiter="\t", quoting=csv.QUOTE_NONE)]
    for name in names:
        if name.parts[0] in folders and (not speakers or name.parts[1][2:] in speakers):
            grids = [speech / name, speech.joinpath("read-aligner", *name.parts[1:])][: 1 + (name.parts[0] == "read")]
            tiers = {t.name: t.items for grid in reversed(grids) for t in read_grid(Path(f"{grid}.TextGrid")).tiers}
            syllables = Spoken(tiers["syllable"])
            audio = open_audio(speech / f"{name}.flac")
            samples = soxr.resample(audio.part(0, audio.end_s), audio.sr, SR)
            yield Clip(samples, [syllables.within(word) for word in Spoken(tiers["word"]).items], weights)


def shifted(units: Units, by_s: float) -> Units:
    return [[Item(start_s + by_s, end_s + by_s, text) for start_s, end_s, text in unit] for unit in units]


def joined(clips: Sequence[Clip]) -> Clip:
    starts_s = np.cumsum([0, *(clip.end_s for clip in clips[:-1])]).tolist()
    words = [word for clip, start_s in zip(clips, starts_s, strict=True) for word in shifted(clip.words, start_s)]
    return Clip(np.concatenate([clip.samples for clip in clips]), words, clips[0].weights)


def part(clip: Clip, first: int, stop: int) -> Clip:
    """From the start of one word to that of another, or to either end."""
    edges_s = [0, *(word[0].start_s for word in clip.words[1:]), clip.end_s]
    samples = clip.samples[round(edges_s[first] * SR) : round(edges_s[stop] * SR)]
    return Clip(samples, shifted(clip.words[first:stop], -edges_s[first]), clip.weights)


def edges_close(reference: Units, found: Sequence[Sequence[Item]]) -> list[bool]:
    """Every syllable's start, and its end before a pause. A syllable that was left out is wrong."""
    syllables = [syllable for word in reference for syllable in word]
    times_s: dict[tuple[str, int], list[float]] = {}
    for syllable in (syllable for word in found for syllable in word):
        for side in (0, 1):
            times_s.setdefault((syllable.text, side), []).append(syllable[side])
    close = []
    for syllable, following in zip(syllables, [*syllables[1:], None], strict=True):
        for side in (0, 1) if following is None or following.start_s > syllable.end_s + 1e-6 else (0,):
            candidates_s = np.array(times_s.get((syllable.text, side), [np.inf]))
            close.append(bool(abs(candidates_s - syllable[side]).min() < CLOSE_S))
    return close


def syllables_of(alignment: Alignment) -> Units:
    return [list(word.syllables) for word in alignment.words]


def is_flagged(alignment: Alignment) -> bool:
    return not alignment.words or not all(word.fits for word in alignment.words)


def another(clip: Clip, clips: Sequence[Clip]) -> Clip:
    """The closest in length of those that say something else."""
    others = sorted(clips, key=lambda other: abs(other.end_s - clip.end_s))
    return next(other for other in others if SequenceMatcher(None, other.text, clip.text).ratio() < 0.5)


def share(values: Sequence[bool]) -> str:
    return f"{mean(values):.1%}"


def sentence_rows(clips: Sequence[Clip]) -> dict[str, str]:
    clips[0].align()
    began_s = time.process_time()
    found = [replace(clip).align() for clip in clips]
    speed = sum(clip.end_s for clip in clips) / (time.process_time() - began_s)
    close = [c for clip, one in zip(clips, found, strict=True) for c in edges_close(clip.words, syllables_of(one))]
    inner = [
        abs(ours.start_s - theirs.start_s) < CLOSE_S
        for clip in clips
        for word, reference in zip(align_inside(clip.heard, clip.spans), clip.words, strict=True)
        for ours, theirs in zip(word.syllables[1:] if word else [], reference[1:], strict=False)
    ]
    return {
        "Files; syllable edges": f"{len(clips)}; {len(close):,}",
        "Syllable edges within 50 ms of koreanfa's": share(close),
        "The same inside given words": share(inner),
        "Another sentence's transcript is flagged or refused": share(
            [is_flagged(clip.align(another(clip, clips).text)) for clip in clips]
        ),
        "The right transcript is": share([is_flagged(one) for one in found]),
        "Files with unlabelled speech": share([bool(one.unlabelled) for one in found]),
        "Times real time, on one core": f"{speed:,.0f}",
    }


def laughter(clip: Clip) -> Floats:
    """A stand-in: a second of bursts of the clip's loudest vowel, with breath between them."""
    loudest = int(np.argmax(np.convolve(clip.samples**2, np.ones(SR // 10), "valid")))
    burst = clip.samples[loudest : loudest + SR // 10] * np.hanning(SR // 10)
    breath = np.random.default_rng(0).normal(0, burst.std() / 8, SR // 10)
    return np.tile(np.concatenate([breath, burst]), 5).astype(np.float32)


def edited_rows(clips: Sequence[Clip]) -> dict[str, str]:
    """Each edit is made at the middle word. The other words are those not next to it."""
    noticed: dict[str, list[bool]] = {}
    kept: dict[str, list[bool]] = {}
    for number, clip in enumerate(clips):
        if (count := len(clip.words)) < 5:
            continue
        middle, other = count // 2, clips[(number + len(clips) // 2) % len(clips)]
        before, word, after = part(clip, 0, middle), part(clip, middle, middle + 1), part(clip, middle + 1, count)
        unsaid = Clip(np.zeros(0, np.float32), other.words[:1], clip.weights)
        edits = {
            "A word of the text is skipped": [unsaid, word],
            "A word is added": [replace(word, words=[])],
            "A word is repeated": [replace(word, words=[]), word],
            "Imitated laughter": [Clip(laughter(clip), [], clip.weights), word],
            "Someone else says a sentence": [replace(other, words=[]), word],
        }
        for title, inserted in edits.items():
            edited = joined([before, *inserted, after])
            found = edited.align()
            noticed.setdefault(title, []).append(is_flagged(found) or bool(found.unlabelled))
            far = edited.words[: middle - 1] + edited.words[len(edited.words) - len(after.words) + 1 :]
            kept.setdefault(title, []).extend(edges_close(far, syllables_of(found)))
    return {f"{title}: noticed; other edges right": f"{share(noticed[title])}; {share(kept[title])}" for title in kept}


def long_rows(clips: Sequence[Clip], strangers: Sequence[Clip]) -> dict[str, str]:
    """The clips are repeated to fill the time."""

    def lasting(source: Sequence[Clip], seconds: float) -> list[Clip]:
        count = round(seconds / mean(clip.end_s for clip in source))
        return [source[number % len(source)] for number in range(count)]

    rows = {}
    for title, seconds in (("Ten minutes", 600), ("An hour", 3600)):
        whole = joined(lasting(clips, seconds))
        began_s = time.process_time()
        found = whole.align()
        cpu_s = time.process_time() - began_s
        right = share(edges_close(whole.words, syllables_of(found)))
        rows[f"{title} in one file: edges right; CPU seconds"] = f"{right}; {cpu_s:.1f}"
    tracemalloc.start()
    replace(whole).align()
    rows["The hour's peak of allocated memory, in MB"] = f"{tracemalloc.get_traced_memory()[1] / 1e6:.0f}"
    tracemalloc.stop()

    one, two, talk = joined(clips[:30]), joined(clips[30:60]), joined(lasting(strangers, 60))
    for title, inserted in (
        ("A minute of untranscribed talk", replace(talk, words=[])),
        ("A minute of text that is not said", replace(talk, samples=talk.samples[:0])),
    ):
        edited = joined([one, inserted, two])
        said = one.words + edited.words[-len(two.words) :]
        rows[f"{title}: other edges right"] = share(edges_close(said, syllables_of(edited.align())))
    return rows


def evenly(units: Units, text: str = "") -> Units:
    """As from a tier of words alone; `text` takes the place of every syllable's."""
    split = []
    for unit in units:
        edges_s = np.linspace(unit[0].start_s, unit[-1].end_s, len(unit) + 1).tolist()
        split.append([Item(*edges_s[index : index + 2], text or each.text) for index, each in enumerate(unit)])
    return split


def other_sounds(seconds: float) -> dict[str, Floats]:
    times_s = np.arange(round(seconds * SR)) / SR
    random = np.random.default_rng(0)
    notes_hz = 220 * 2 ** (random.integers(-7, 8, len(times_s)) / 12)[(times_s / 0.3).astype(int)]
    synthesiser = praat.call("Create SpeechSynthesizer", "English (Great Britain)", "Male1")
    english = praat.call(synthesiser, "To Sound", ENGLISH, "no")[0].resample(SR).values[0]
    sounds = {
        "Hum": sum(np.sin(2 * np.pi * 120 * k * times_s) / k for k in range(1, 6)),
        "Synthetic music": sum(np.sin(2 * np.pi * notes_hz * k * times_s) / k for k in range(1, 6))
        * np.exp(-6 * (times_s % 0.3)),
        "Synthetic English": np.resize(english, len(times_s)),
    }
    return {
        title: (0.2 * sound + random.normal(0, 1e-3, len(sound))).astype(np.float32) for title, sound in sounds.items()
    }


def fit_rows(clips: Sequence[Clip]) -> dict[str, str]:
    """Each figure is for aligned syllables, an even split, and an even split with no text."""
    kinds: list[Callable[[Units], Units]] = [list, evenly, lambda units: evenly(units, "σ")]

    def flagged(tracks: Sequence[PitchTrack]) -> str:
        pairs = list(zip(tracks, clips, strict=True))
        return "; ".join(share([not all(check_fit(t, kind(c.words)).fits) for t, c in pairs]) for kind in kinds)

    def delayed(clip: Clip, by_s: float) -> PitchTrack:
        return replace(clip.track, start_s=by_s)

    def prefers_no_delay(clip: Clip, units: Units, by_s: float) -> bool:
        return check_fit(clip.track, units).score > check_fit(delayed(clip, by_s), units).score

    rows = {
        "The right sound is flagged": flagged([clip.track for clip in clips]),
        "Another sentence's sound is": flagged([another(clip, clips).track for clip in clips]),
        "The sound 0.3 s late": flagged([delayed(clip, 0.3) for clip in clips]),
    }
    for title, samples in other_sounds(max(clip.end_s for clip in clips)).items():
        rows[title] = flagged([replace(clips[0], samples=samples).track] * len(clips))

    whole = joined(clips)
    third = len(whole.words) // 3
    off = slice(third, third + 30)
    words = [*whole.words[: off.start], *shifted(whole.words[off], 0.3), *whole.words[off.stop + 2 :]]
    fits = [np.array(check_fit(whole.track, kind(words)).fits) for kind in kinds]
    rows["Of 30 words 0.3 s off in a long file"] = "; ".join(share((~each[off]).tolist()) for each in fits)
    rows["Of its other words"] = "; ".join(share((~np.delete(each, off)).tolist()) for each in fits)
    rows["The score prefers no shift to one of 37–66 ms, either way"] = "; ".join(
        share([prefers_no_delay(c, kind(c.words), s * d) for c in clips for d in MP3_DELAYS_S for s in (1, -1)])
        for kind in kinds
    )
    began_s = time.process_time()
    for clip in clips:
        check_fit(clip.track, clip.words)
    rows["CPU ms for each second"] = f"{1000 * (time.process_time() - began_s) / whole.end_s:.2f}"
    return rows


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("speech", type=Path)
    parser.add_argument("weights", type=Path, help="trained with --hold-out")
    arguments = parser.parse_args()
    with safe_open(arguments.weights, "numpy") as file:
        held_out = file.metadata()["held_out"].split()
    if not held_out:
        parser.error("these weights learned from every speaker. Train others with --hold-out.")
    weights = load_file(arguments.weights)
    read = list(read_clips(arguments.speech, ("read", "more-read"), held_out, weights))
    talks = list(read_clips(arguments.speech, ("more-talks",), (), weights))
    sets = {"Read": (read, talks), "Talks": (talks, read)}
    print_columns(
        {k: sentence_rows(own) | edited_rows(own) | long_rows(own, other) for k, (own, other) in sets.items()}
    )
    print()
    print_columns({title: fit_rows(own) for title, (own, _) in sets.items()})


if __name__ == "__main__":
    main()
