"""The sound of the APs that are most worth hearing."""

import io
import wave
from base64 import b64encode
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import soxr

from praat_dualglob.audio.sound import Samples, open_audio
from praat_dualglob.report.reading import Row
from praat_dualglob.textgrid.tiers import Span

_RATE_HZ = 16_000
_LONGEST_S = 5.0
_MEAN_S = 1.2  # allowed for each clip that is asked for, so that long APs cannot swell the page
_FADE_S = 0.004
_PEAK = 0.8 * 2**15


def least_confident(rows: Sequence[Row], audible: Sequence[int], count: int) -> list[int]:
    """Up to `count` of the `audible` rows. A person's labels come last, and `?` may take only a quarter at first."""
    unanswered = [index for index in audible if rows[index].ap.confidence is None and not rows[index].ap.label]
    surplus = set(unanswered[count // 4 :])
    ranked = sorted(audible, key=lambda i: (bool(rows[i].ap.label), i in surplus, rows[i].ap.confidence or 0))[:count]
    ends_s = np.cumsum([min(rows[index].ap.end_s - rows[index].ap.start_s, _LONGEST_S) for index in ranked])
    return ranked[: max(int(np.searchsorted(ends_s, count * _MEAN_S)), 1)]


def cut_clips(sound: Path, channel: int | None, clock: Span, spans_s: dict[int, tuple[float, float]]) -> dict[int, str]:
    """A WAV file in base64 for each span, under the span's key."""
    audio = open_audio(sound, channel=channel).on_clock_of(clock)
    parts = {key: audio.part(start_s, min(end_s, start_s + _LONGEST_S)) for key, (start_s, end_s) in spans_s.items()}
    return {key: b64encode(_wav(part, audio.sr)).decode() for key, part in parts.items() if len(part)}


def _wav(samples: Samples, sr: float) -> bytes:
    samples = soxr.resample(samples, sr, _RATE_HZ)
    ramp = np.arange(len(samples)) / (_FADE_S * _RATE_HZ)
    samples = samples * np.minimum(ramp, ramp[::-1]).clip(max=1) * _PEAK / np.abs(samples).max(initial=0.01)
    data = io.BytesIO()
    with wave.open(data, "wb") as file:
        file.setparams((1, 2, _RATE_HZ, len(samples), "NONE", ""))
        file.writeframes(samples.astype(np.int16).tobytes())
    return data.getvalue()
