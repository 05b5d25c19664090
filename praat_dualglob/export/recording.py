"""One annotated recording's part of an export."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cache, partial

import numpy as np
from numpy.typing import NDArray

from praat_dualglob.alignment.hearing import Heard, hear
from praat_dualglob.audio.sound import Audio
from praat_dualglob.contours.inputs import histogram_of
from praat_dualglob.corpus.discovery import Recording
from praat_dualglob.corpus.variables import Study, label_at
from praat_dualglob.errors import DualGlobError, Problem, caused_by
from praat_dualglob.export import tables
from praat_dualglob.export.ktobi import ktobi_tiers
from praat_dualglob.export.units import settled, vowel_starts_s, words_of
from praat_dualglob.model.files import cached_model
from praat_dualglob.phrasing.layers import layers_of
from praat_dualglob.pipeline import BAD_TIERS, listen, open_sound_of, read_as_it_stands, with_tracks_of
from praat_dualglob.pitch.track import TrackerSettings
from praat_dualglob.settings import Settings
from praat_dualglob.table import Cell, table_rows
from praat_dualglob.textgrid.praat import GridFormat, build_textgrid, print_textgrid
from praat_dualglob.textgrid.tiers import Item


@dataclass(frozen=True)
class Wish:
    study: Study = field(default_factory=Study)
    f0_points: int = 20
    ktobi: bool = False


@dataclass
class Part:
    """`rows` holds, for each table, each row's own cells and those of the study's variables."""

    speakers: dict[str, NDArray[np.int64]] = field(default_factory=dict)  # a histogram of each one's pitch
    rows: dict[str, list[tuple[list[Cell], list[str]]]] = field(default_factory=dict)
    notes: list[Problem] = field(default_factory=list)
    transcription: bytes = b""


def export_recording(
    recording: Recording, candidates: Sequence[Settings], tracker: TrackerSettings, wish: Wish
) -> Part:
    standing = read_as_it_stands(recording, candidates)
    grid, settings, study = standing.grid, standing.settings, wish.study
    if not all(any(ap.syllables for ap in each.aps) for each in standing.utterances):
        raise DualGlobError("the APs' text and syllables were not found. Name their tier with --ap-tier.", BAD_TIERS)
    audio = open_sound_of(recording, settings).on_clock_of(grid)
    measured = list(map(settled, with_tracks_of(listen(standing, audio, tracker), standing).utterances))
    annotation = replace(standing, utterances=tuple(each for each, _ in measured))
    ap_rows = table_rows(annotation, recording, study=study)
    part, tiers, first_word = Part(rows={name: [] for name in tables.COLUMNS}), [], 1
    for utterance, clean in measured:
        own_rows, ap_rows = ap_rows[: len(utterance.aps)], ap_rows[len(utterance.aps) :]
        with caused_by(BAD_TIERS):
            layers = layers_of(grid, utterance.prefix, settings)
        words = words_of(utterance, layers, cached_model(settings.model).phraser)
        vowels_s = vowel_starts_s(words, layers.phones, cache(partial(_hear, audio.only(utterance.channel))))
        speech = tables.Speech(utterance, clean, words, vowels_s, own_rows, first_word)
        carried, of_file = study.carried(grid.tiers, utterance.prefix), study.of_file(recording, utterance.voice)
        for name, rows in (
            ("aps", tables.ap_rows(speech)),
            ("words", tables.word_rows(speech)),
            ("syllables", tables.syllable_rows(speech)),
            ("tones", tables.tone_rows(speech)),
            ("contours", tables.contour_rows(speech, wish.f0_points)),
        ):
            variables = cache(lambda span, own=carried, more=of_file: [*more, *(label_at(tier, span) for tier in own)])
            part.rows[name] += [(cells, variables(Item(span.start_s, span.end_s))) for span, cells in rows]
        part.speakers[str(own_rows[0][1])] = histogram_of(clean.pitch_st)
        part.notes += [Problem(recording.name, *doubt) for doubt in study.doubts(recording, carried)]
        tiers += ktobi_tiers(utterance, words)
        first_word += len(words)
    if wish.ktobi:
        part.transcription = print_textgrid(build_textgrid(tiers, grid.start_s, grid.end_s), GridFormat())
    return part


def _hear(audio: Audio) -> Heard:
    return hear(audio.blocks(), audio.sr, start_s=audio.start_s)
