"""Simulated contours as files (an .npz of whole utterances, or a table of APs), and cut out as clips are."""

import csv
import io
import zipfile
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import groupby, islice
from typing import Any

import numpy as np
from numpy.typing import NDArray

from praat_dualglob.contours.inputs import with_pooled_range
from praat_dualglob.errors import DualGlobError
from praat_dualglob.ktobi.patterns import ENDINGS, PATTERNS
from praat_dualglob.model.recipe import Recipe
from praat_dualglob.pitch.track import PitchTrack
from praat_dualglob.simulation.utterances import simulate_speakers
from praat_dualglob.textgrid.tiers import Item
from praat_dualglob.training.data.labelled import SIMULATION, LabelledData, Lone
from praat_dualglob.training.data.lone import lone_ap, placed
from praat_dualglob.training.data.tables import bare_track, resampled
from praat_dualglob.training.examples import Examples, examples_of
from praat_dualglob.utterance import AP, Label, Utterance
from praat_dualglob.workers import Progress, unwatched

MARK = "dualglob_simulation"  # the array that holds the format's version
_VERSION = 1


def simulate_utterances(count: int, *, seed: int, on_progress: Progress = unwatched) -> list[Utterance]:
    """With `count` labelled APs. Those left over in the last one are only context."""
    utterances, left = [], count
    for each in (utterance for speaker in simulate_speakers(seed=seed) for utterance in speaker):
        utterances.append(replace(each, aps=(*each.aps[:left], *(replace(ap, label=None) for ap in each.aps[left:]))))
        left -= len(each.aps)
        on_progress(count - max(left, 0), count)
        if left <= 0:
            break
    return utterances


def to_npz(utterances: Sequence[Utterance]) -> bytes:
    """Frames, APs and syllables lie end to end, and the `*_count` arrays say how many belong together."""
    phrases = [phrase for utterance in utterances for phrase in utterance.aps]
    syllables = [syllable for phrase in phrases for syllable in phrase.syllables]
    arrays = {
        MARK: _VERSION,
        "speaker": [utterance.speaker for utterance in utterances],
        "start_and_step_s": [(utterance.track.start_s, utterance.track.step_s) for utterance in utterances],
        "frame_count": [len(utterance.track.f0_hz) for utterance in utterances],
        "ap_count": [len(utterance.aps) for utterance in utterances],
        "f0_hz": np.concatenate([utterance.track.f0_hz for utterance in utterances]),
        "voicing": np.concatenate([utterance.track.voicing for utterance in utterances]),
        "intensity_db": np.concatenate([utterance.track.intensity_db for utterance in utterances]),
        "label": [phrase.pattern for phrase in phrases],
        "boundary": [phrase.boundary_tone for phrase in phrases],
        "text": [phrase.text for phrase in phrases],
        "ap_span_s": [(phrase.start_s, phrase.end_s) for phrase in phrases],
        "syllable_count": [len(phrase.syllables) for phrase in phrases],
        "syllable_text": [syllable.text for syllable in syllables],
        "syllable_span_s": [(syllable.start_s, syllable.end_s) for syllable in syllables],
    }
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:  # As numpy.savez, but without the date, so that a seed repeats.
        for name, values in arrays.items():
            with archive.open(zipfile.ZipInfo(f"{name}.npy"), "w", force_zip64=True) as member:
                np.save(member, np.asarray(values), allow_pickle=False)
    return buffer.getvalue()


def to_table(utterances: Sequence[Utterance], *, delimiter: str) -> bytes:
    """A row for each AP, with its F0 in hertz."""
    rows, longest = [], 0
    for utterance in utterances:
        for phrase in utterance.aps:
            if phrase.label:
                f0_hz = utterance.track.f0_hz[utterance.track.frames(phrase.start_s, phrase.end_s)].tolist()
                about = [
                    utterance.speaker,
                    phrase.text,
                    len(phrase.syllables),
                    phrase.pattern,
                    phrase.boundary_tone or "none",
                ]
                frames = ["" if value != value else f"{value:.1f}" for value in f0_hz]
                rows.append([*about, f"{len(f0_hz) * utterance.track.step_s:.3f}", len(f0_hz), *frames])
                longest = max(longest, len(f0_hz))
    header = ["speaker", "text", "syllables", "label", "boundary", "duration_s", "length"]
    header += [f"f0_{number}" for number in range(1, longest + 1)]
    text = io.StringIO()
    csv.writer(text, delimiter=delimiter).writerows([header, *(row + [""] * (len(header) - len(row)) for row in rows)])
    return text.getvalue().encode("utf-8-sig")


def read_simulation(arrays: dict[str, NDArray[Any]], *, pooled: bool) -> LabelledData:
    try:
        if arrays[MARK] > _VERSION:
            raise DualGlobError("a later version of praat-dualglob wrote this file. Upgrade to read it.")
        utterances = list(_utterances(arrays))
    except (LookupError, TypeError, ValueError) as error:
        raise DualGlobError("this file of `simulate` has been changed or damaged. Write it again.") from error
    return LabelledData(SIMULATION, 1, lambda tracker, progress: [_at_step(utterances, tracker.step_s)], pooled)


def _at_step(utterances: Iterable[Utterance], step_s: float) -> list[Utterance]:
    return [replace(each, track=resampled(each.track, step_s)) for each in utterances]


def _utterances(arrays: dict[str, NDArray[Any]]) -> Iterator[Utterance]:
    def rows(*names: str) -> Iterator[Any]:
        return zip(*(arrays[each].tolist() for each in names), strict=True)

    frames = np.array([arrays[each] for each in ("f0_hz", "voicing", "intensity_db")], np.float32)
    if (
        frames.shape[1] != arrays["frame_count"].sum()
        or len(arrays["label"]) != arrays["ap_count"].sum()
        or len(arrays["syllable_text"]) != arrays["syllable_count"].sum()
        or min(arrays[each].min() for each in ("frame_count", "ap_count", "syllable_count")) < 1
        or not {*arrays["label"].tolist()} <= {"", *PATTERNS}
        or not {*arrays["boundary"].tolist()} <= {*ENDINGS}
    ):
        raise ValueError("the arrays do not fit together")
    syllables = (Item(start_s, end_s, text) for (start_s, end_s), text in rows("syllable_span_s", "syllable_text"))
    aps = (
        AP(span_s[0], span_s[1], text, tuple(islice(syllables, count)), label=Label(label, ending) if label else None)
        for span_s, text, count, label, ending in rows("ap_span_s", "text", "syllable_count", "label", "boundary")
    )
    first = 0
    for speaker, (start_s, step_s), frame_count, ap_count in rows(
        "speaker", "start_and_step_s", "frame_count", "ap_count"
    ):
        track = PitchTrack(start_s, step_s, *frames[:, first : first + frame_count])
        first += frame_count
        yield Utterance(tuple(islice(aps, ap_count)), track, speaker=speaker)


def simulate_pairs(count: int, recipe: Recipe, like: Lone, *, seed: int) -> tuple[Examples, Examples]:
    """The same APs in the same order: in their utterances, and cut out as a user's clips or contours are."""
    whole, cut = [], []
    for _, own in groupby(simulate_utterances(count, seed=seed), lambda each: each.speaker):
        utterances = _at_step(own, recipe.tracker.step_s)
        whole += with_pooled_range(utterances)
        cut += with_pooled_range([ap for each in utterances for ap in _cut_out(each, like)])
    return examples_of(whole, recipe, real=False), examples_of(cut, recipe, real=False)


def _cut_out(utterance: Utterance, like: Lone) -> Iterator[Utterance]:
    whole, step_s = utterance.track, utterance.track.step_s
    for ap in utterance.aps:
        if ap.label:
            frames = whole.frames(ap.start_s, ap.end_s)
            arrays = whole.f0_hz[frames], whole.voicing[frames], whole.intensity_db[frames]
            track = PitchTrack(step_s / 2, step_s, *arrays) if like.has_sound else bare_track(arrays[0], step_s)
            lone = lone_ap(
                Label(ap.pattern), text=ap.text * like.has_text, syllables=len(ap.syllables) * like.has_counts
            )
            yield placed(lone, track, Item(0, len(track.f0_hz) * step_s), "")
