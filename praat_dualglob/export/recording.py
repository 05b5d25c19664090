"""One annotated recording's part of an export."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cache, partial
from zlib import crc32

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
from praat_dualglob.export.units import Word, edge_chances, settled, vowel_starts_s, words_of
from praat_dualglob.model.classifier import Model
from praat_dualglob.model.files import cached_model
from praat_dualglob.phrasing.layers import Layers, layers_of
from praat_dualglob.pipeline import BAD_TIERS, open_sound_of, read_as_it_stands, with_pitch
from praat_dualglob.pitch.track import TrackerSettings
from praat_dualglob.settings import Settings
from praat_dualglob.storage.cache import remembered
from praat_dualglob.table import Cell, table_rows
from praat_dualglob.textgrid.praat import GridFormat, build_textgrid, print_textgrid
from praat_dualglob.textgrid.tiers import Item, Span, Tier
from praat_dualglob.utterance import Utterance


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
    measured = list(map(settled, with_pitch(standing, audio, tracker).utterances))
    annotation = replace(standing, utterances=tuple(each for each, _ in measured))
    ap_rows = table_rows(annotation, recording, study=study)
    part, tiers, first_word = Part(rows={name: [] for name in tables.COLUMNS}), [], 1
    for utterance, clean in measured:
        own_rows, ap_rows = ap_rows[: len(utterance.aps)], ap_rows[len(utterance.aps) :]
        with caused_by(BAD_TIERS):
            layers = layers_of(grid, utterance.prefix, settings)
        words = words_of(utterance, layers)
        chances, vowels_s = _measure(utterance, words, layers, audio, cached_model(settings.model))
        speech = tables.Speech(utterance, clean, words, chances, vowels_s, own_rows, first_word)
        carried, of_file = study.carried(grid.tiers, utterance.prefix), study.of_file(recording, utterance.voice)
        variables = partial(_variables, of_file, carried)
        for name, rows in (
            ("aps", tables.ap_rows(speech)),
            ("words", tables.word_rows(speech)),
            ("syllables", tables.syllable_rows(speech)),
            ("tones", tables.tone_rows(speech)),
            ("contours", tables.contour_rows(speech, wish.f0_points)),
        ):
            part.rows[name] += [(cells, variables(span) if carried else of_file) for span, cells in rows]
        part.speakers[str(own_rows[0][1])] = histogram_of(clean.pitch_st)
        part.notes += [Problem(recording.name, *doubt) for doubt in study.doubts(recording, carried)]
        tiers += ktobi_tiers(utterance, words)
        first_word += len(words)
    if wish.ktobi:
        part.transcription = print_textgrid(build_textgrid(tiers, grid.start_s, grid.end_s), GridFormat())
    return part


def _variables(of_file: list[str], carried: Sequence[Tier | None], span: Span) -> list[str]:
    return [*of_file, *(label_at(tier, span) for tier in carried)]


def _measure(
    utterance: Utterance, words: Sequence[Word], layers: Layers, audio: Audio, model: Model
) -> tuple[list[float], dict[Item, float]]:
    """Each word's chance of ending an AP, and each syllable's vowel. They are most of the work, and so are cached."""
    sound, track = audio.only(utterance.channel), utterance.track
    syllables = [each for word in words for each in word.syllables]

    @cache
    def heard() -> Heard:
        return hear(sound.blocks(), sound.sr, start_s=sound.start_s)

    def measure() -> NDArray[np.float64]:
        return np.array(edge_chances(utterance, words, model.phraser) + vowel_starts_s(words, layers.phones, heard))

    units = [(word.span, word.syllables) for word in words], list(map(layers.phones.vowel_start_s, syllables))
    pitch = track.start_s, crc32(np.array([track.f0_hz, track.voicing, track.intensity_db]).data)
    key = sound.identity, sound.start_s, model.digest, units, pitch, utterance.unlabelled
    values = (remembered(key, np.float64, measure) if key[0] else measure()).tolist()
    return values[: len(words)], dict(zip(syllables, values[len(words) :], strict=True))
