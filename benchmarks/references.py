"""The sentences that have model-labelled references, tracked once for any number of models."""

import csv
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

import numpy as np

from praat_dualglob.audio.sound import open_audio
from praat_dualglob.model.recipe import DEFAULT
from praat_dualglob.phrasing.utterances import read_utterances
from praat_dualglob.pitch.track import PitchTrack
from praat_dualglob.pitch.tracking import track_pitch
from praat_dualglob.settings import Settings
from praat_dualglob.textgrid.grid import read_grid
from praat_dualglob.textgrid.roles import find_tier
from praat_dualglob.textgrid.tiers import Tier
from praat_dualglob.training.copies import aligned_words
from praat_dualglob.training.word_labels import Pass, read_pass
from praat_dualglob.utterance import Label, Utterance

READ, TALKS = ("read", "more-read"), ("more-talks",)


@dataclass(frozen=True)
class Sentence:
    sound: Path
    transcript: str
    passes: tuple[Pass, Pass]
    tiers: tuple[Tier, ...]  # the other aligner's and the reference's
    track: PitchTrack

    @property
    def speaker(self) -> str:
        return self.sound.parent.name.partition("_")[2] if self.is_read else self.sound.parent.name

    @property
    def is_read(self) -> bool:
        return self.sound.parents[1].name in READ

    @cached_property
    def given_aps(self) -> Utterance:
        """Where the passes differ, a label's pattern is empty or its ending None."""
        utterance = self._from_tiers("AP", "syllable")
        patterns, endings = (
            {(item.start_s, item.end_s): item.text for item in find_tier(self.tiers, name).items}
            for name in ("pattern", "boundary")
        )
        aps = []
        for ap in utterance.aps:
            ending = endings.get((ap.start_s, ap.end_s)) or None
            label = Label(patterns.get((ap.start_s, ap.end_s), ""), "" if ending == "-" else ending)
            aps.append(replace(ap, label=label))
        return replace(utterance, aps=tuple(aps))

    @cached_property
    def word_tiers(self) -> Utterance:
        return self._from_tiers("word", "phone")

    @cached_property
    def from_transcript(self) -> Utterance:
        audio = open_audio(self.sound)
        words = aligned_words(np.concatenate(list(audio.blocks())), audio.sr, self.transcript)
        return Utterance(track=self.track, words=words)

    def _from_tiers(self, *names: str) -> Utterance:
        [utterance] = read_utterances([find_tier(self.tiers, name) for name in names], Settings())
        return replace(utterance, track=self.track)


def read_sentences(speech: Path, folders: tuple[str, ...], *, every: int = 1) -> Iterator[Sentence]:
    with (speech / "index.tsv").open(encoding="utf-8", newline="") as table:
        rows = list(csv.DictReader(table, delimiter="\t", quoting=csv.QUOTE_NONE))
    for row in [row for row in rows if row["file"].partition("/")[0] in folders][::every]:
        folder, _, name = row["file"].partition("/")
        grids = [speech / each / f"{name}.TextGrid" for each in (folder, f"{folder}-aligner")]
        audio = open_audio(sound := speech / folder / f"{name}.flac")
        yield Sentence(
            sound,
            row["transcript"],
            (read_pass(row["pass_1"]), read_pass(row["pass_2"])),
            tuple(tier for path in grids if path.exists() for tier in read_grid(path).tiers),
            track_pitch(audio.blocks(), audio.sr, DEFAULT.tracker),
        )
