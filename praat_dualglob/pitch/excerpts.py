"""Cut a stream of samples into overlapping excerpts, so that memory does not grow with the recording."""

import math
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from praat_dualglob.errors import DualGlobError
from praat_dualglob.pitch.track import TrackerSettings

KEPT_FRAMES = 6000
# Tracked on each side and thrown away: best paths that start differently have long merged by then.
CONTEXT_FRAMES = 300


@dataclass(frozen=True)
class Excerpt:
    """Frame `i` is centred on `samples[margin + i * hop_length]`, and `margin` samples follow the last centre."""

    samples: NDArray[np.float32]  # scaled to a peak near 1, so that squares neither underflow nor overflow
    gain_db: float  # what that scaling added
    margin: int
    n_frames: int
    kept: slice  # the frames that are not context


def excerpts(blocks: Iterable[NDArray[np.floating]], settings: TrackerSettings) -> Iterator[Excerpt]:
    """Excerpts whose kept frames are librosa's centred frames, each once. The cuts do not depend on the blocks."""
    hop = settings.hop_length
    margin = 2 * settings.frame_length + hop + int(settings.sr / 50) + 32  # past the reach of every analysis window
    silence = np.zeros(margin + 1, np.float32)
    pending: list[NDArray[np.floating]] = [silence[:margin]]
    n_pending = margin
    context = 0
    for block in blocks:
        pending.append(block)
        n_pending += len(block)
        while n_pending > (context + KEPT_FRAMES + CONTEXT_FRAMES) * hop + 2 * margin:
            samples = np.concatenate(pending) if len(pending) > 1 else pending[0]
            stop = context + KEPT_FRAMES
            yield _excerpt(samples, hop, margin, stop + CONTEXT_FRAMES, slice(context, stop))
            pending = [samples[(stop - CONTEXT_FRAMES) * hop :]]
            n_pending = len(pending[0])
            context = CONTEXT_FRAMES
        if np.may_share_memory(pending[-1], block):
            pending[-1] = block.copy()  # A reader may fill the same buffer again.
    n_frames = 1 + (n_pending - margin - settings.frame_length % 2) // hop
    yield _excerpt(np.concatenate([*pending, silence]), hop, margin, max(n_frames, 1), slice(context, n_frames))


def _excerpt(samples: NDArray[np.floating], hop: int, margin: int, n_frames: int, kept: slice) -> Excerpt:
    samples = samples[: (n_frames - 1) * hop + 2 * margin + 1]
    peak = max(float(samples.max()), -float(samples.min()))
    if not math.isfinite(peak):
        raise DualGlobError("the sound holds samples that are NaN or infinite. Export it again from the original.")
    doublings = min(-math.frexp(peak)[1], np.finfo(samples.dtype).maxexp - 1)  # A power of two changes no digit.
    scaled = (samples * 2.0**doublings).astype(np.float32, copy=False)
    return Excerpt(scaled, 20 * math.log10(2) * doublings, margin, n_frames, kept)
