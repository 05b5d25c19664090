"""Simulated contours as files: an .npz that holds whole utterances, or a wide table of APs."""

import csv
import io
import zipfile
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from itertools import islice
from typing import Any

import numpy as np
from numpy.typing import NDArray

from praat_dualglob.errors import DualGlobError
from praat_dualglob.ktobi.patterns import ENDINGS, PATTERNS
from praat_dualglob.ktobi.units import Phrase, Syllable
from praat_dualglob.pitch.track import PitchTrack, TrackerSettings
from praat_dualglob.training.data.bare_pitch import resampled
from praat_dualglob.training.data.labelled import Source
from praat_dualglob.training.examples import LabelledVoice

MARK = "dualglob_simulation"  # the array that holds the format's version
_VERSION = 1


def simulate_voices(
    count: int, *, seed: int, on_progress: Callable[[float, float], None] = lambda done, total: None
) -> list[LabelledVoice]:
    """Utterances with `count` labelled APs. Those left over in the last one are only context."""
    from praat_dualglob.simulation.utterances import simulate_speakers

    voices, left = [], count
    for each in (utterance for speaker in simulate_speakers(seed=seed) for utterance in speaker):
        patterns = [pattern if index < left else None for index, pattern in enumerate(each.patterns)]
        voices.append(LabelledVoice(each.track, each.phrases, patterns, each.boundary_tones, each.speaker))
        left -= len(patterns)
        on_progress(count - max(left, 0), count)
        if left <= 0:
            break
    return voices


def to_npz(voices: Sequence[LabelledVoice]) -> bytes:
    """Frames, APs and syllables lie end to end, and the `*_count` arrays say how many belong together."""
    phrases = [phrase for voice in voices for phrase in voice.phrases]
    syllables = [syllable for phrase in phrases for syllable in phrase.syllables]
    arrays = {
        MARK: _VERSION,
        "speaker": [voice.speaker for voice in voices],
        "start_and_step_s": [(voice.track.start_s, voice.track.step_s) for voice in voices],
        "frame_count": [len(voice.track.f0_hz) for voice in voices],
        "ap_count": [len(voice.phrases) for voice in voices],
        "f0_hz": np.concatenate([voice.track.f0_hz for voice in voices]),
        "voicing": np.concatenate([voice.track.voicing for voice in voices]),
        "intensity_db": np.concatenate([voice.track.intensity_db for voice in voices]),
        "label": [pattern or "" for voice in voices for pattern in voice.patterns],
        "boundary": [ending for voice in voices for ending in voice.endings],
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


def to_table(voices: Sequence[LabelledVoice], *, delimiter: str) -> bytes:
    """A row for each AP, with its F0 in hertz."""
    rows, longest = [], 0
    for voice in voices:
        for phrase, pattern, ending in zip(voice.phrases, voice.patterns, voice.endings, strict=True):
            if pattern:
                f0_hz = voice.track.f0_hz[voice.track.frames(phrase.start_s, phrase.end_s)].tolist()
                about = [voice.speaker, phrase.text, len(phrase.syllables), pattern, ending or "none"]
                frames = ["" if value != value else f"{value:.1f}" for value in f0_hz]
                rows.append([*about, f"{len(f0_hz) * voice.track.step_s:.3f}", len(f0_hz), *frames])
                longest = max(longest, len(f0_hz))
    header = ["speaker", "text", "syllables", "label", "boundary", "duration_s", "length"]
    header += [f"f0_{number}" for number in range(1, longest + 1)]
    text = io.StringIO()
    csv.writer(text, delimiter=delimiter).writerows([header, *(row + [""] * (len(header) - len(row)) for row in rows)])
    return text.getvalue().encode("utf-8-sig")


def read_simulation(arrays: dict[str, NDArray[Any]], name: str) -> Source:
    try:
        if arrays[MARK] > _VERSION:
            raise DualGlobError("a later version of praat-dualglob wrote this file. Upgrade to read it.")
        voices = list(_voices(arrays, name))
    except (LookupError, TypeError, ValueError) as error:
        raise DualGlobError("this file of `simulate` has been changed or damaged. Write it again.") from error

    def at_step(tracker: TrackerSettings) -> list[LabelledVoice]:
        return [replace(voice, track=resampled(voice.track, tracker.step_s)) for voice in voices]

    return Source(name, at_step)


def _voices(arrays: dict[str, NDArray[Any]], name: str) -> Iterator[LabelledVoice]:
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
    syllables = (Syllable(start_s, end_s, text) for (start_s, end_s), text in rows("syllable_span_s", "syllable_text"))
    aps = (
        (Phrase(span_s[0], span_s[1], text, tuple(islice(syllables, count))), label or None, ending)
        for span_s, text, count, label, ending in rows("ap_span_s", "text", "syllable_count", "label", "boundary")
    )
    first = 0
    for speaker, (start_s, step_s), frame_count, ap_count in rows(
        "speaker", "start_and_step_s", "frame_count", "ap_count"
    ):
        track = PitchTrack(start_s, step_s, *frames[:, first : first + frame_count])
        first += frame_count
        phrases, patterns, endings = zip(*islice(aps, ap_count), strict=True)
        yield LabelledVoice(track, phrases, patterns, endings, speaker, file=name)
