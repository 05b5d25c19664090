"""The encoder's embedding of each AP, from the same input as its label."""

from collections import defaultdict
from collections.abc import Collection, Sequence
from functools import partial

import numpy as np
from numpy.typing import NDArray

from praat_dualglob.annotation.file_job import FileJob, Histograms
from praat_dualglob.annotation.preparing import stale_tiers, voices_of
from praat_dualglob.annotation.scheduling import cost_of, pool_surveys, worker_count
from praat_dualglob.annotation.workers import Crash, Workers
from praat_dualglob.api.options import cached_model
from praat_dualglob.contours.cleaning import clean_pitch
from praat_dualglob.contours.inputs import make_contours
from praat_dualglob.contours.ranges import histogram_of, speaker_range
from praat_dualglob.corpus.discovery import Recording
from praat_dualglob.corpus.grids import read_grid
from praat_dualglob.errors import DualGlobError
from praat_dualglob.ktobi.units import Phrase
from praat_dualglob.model.classifier import Model, embed, one_thread
from praat_dualglob.phrasing import phrases_of
from praat_dualglob.pitch.track import PitchTrack

Embeddings = NDArray[np.float32]  # (APs, the encoder's width)


def embed_phrases(
    track: PitchTrack, phrases: Sequence[Phrase], model: Model, pooled: NDArray[np.int64] | None = None
) -> Embeddings:
    """`phrases` are all of one speaker's in the recording, in order."""
    clean = clean_pitch(track, phrases)
    voice = speaker_range(histogram_of(clean.pitch_st) if pooled is None else pooled)
    with one_thread():
        return embed(model.encoder, make_contours(track, clean, phrases, voice, model.recipe.contour))


def embed_corpus(
    recordings: Sequence[Recording], wanted: Collection[str], job: FileJob, *, pooled: bool, jobs: int | None
) -> Embeddings:
    """For the APs of the recordings named in `wanted`. If `pooled`, all of them count for a speaker's range."""
    costs = list(map(cost_of, recordings))
    pools: dict[str, Histograms] = defaultdict(dict)
    with Workers(job, worker_count(costs, jobs)) as workers:
        if pooled:
            _, pools = pool_surveys(workers, recordings, costs, lambda part: None)
        tasks = (partial(_embed_file, each, pools[each.speaker]) for each in recordings if each.name in wanted)
        parts = list(workers.map(tasks))
    if any(isinstance(part, Crash) for part in parts):
        raise DualGlobError("the labels are saved, but a process died while embedding. Run again, with jobs=1.")
    return np.concatenate(parts)


def _embed_file(recording: Recording, pool: Histograms, job: FileJob) -> Embeddings:
    track = job.survey(recording).track
    if track is None:
        raise DualGlobError(f"{recording.name} has changed since it was labelled. Run again.")
    grid = read_grid(recording.grid_path, encoding=job.settings.options.encoding)
    model = cached_model(job.model_path, job.device)
    voices = voices_of(grid, job.settings, stale_tiers(grid, job.settings))
    return np.concatenate(
        [embed_phrases(track, phrases_of(each, track), model, pool.get(each.name)) for each in voices]
    )
