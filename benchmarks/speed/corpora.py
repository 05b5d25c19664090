"""Corpora of any size, made by repeating the sentences of a source corpus."""

import os
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import count, cycle, islice
from pathlib import Path

import numpy as np
import parselmouth
import soundfile
import soxr

from benchmarks.speed.timing import Command
from praat_dualglob.corpus.discovery import find_recordings
from praat_dualglob.settings import Settings
from praat_dualglob.textgrid.grid import Grid, read_grid
from praat_dualglob.textgrid.praat import build_textgrid
from praat_dualglob.textgrid.roles import find_tier
from praat_dualglob.textgrid.speech import Spoken
from praat_dualglob.textgrid.tiers import Item, Tier
from tests.plugin.driving import Praat

_LONG_RATE_HZ = 48_000


@dataclass(frozen=True)
class Sentence:
    sound: Path  # a 16-bit WAV file
    duration_s: float
    speaker: str
    tiers: tuple[Tier, ...]
    grid: bytes
    suffix: str = ".TextGrid"  # or .txt, where `grid` is a transcript


def read_source(source: Path, folder: Path) -> list[Sentence]:
    """The sounds are written to `folder` as WAV files."""
    folder.mkdir()
    sentences = []
    for number, recording in enumerate(find_recordings([source], Settings())[0]):
        sound, grid = parselmouth.Sound(str(recording.sound_path)), read_grid(recording.grid_path)
        sound.save(str(path := folder / f"{number}.wav"), "WAV")
        sentences.append(Sentence(path, sound.duration, recording.speaker, grid.tiers, grid.raw))
    return sentences


def with_words_only(sentence: Sentence) -> Sentence:
    """So that syllables and APs must be derived."""
    syllables, words = Spoken(find_tier(sentence.tiers, "syllable").items), []
    for phrase in find_tier(sentence.tiers, "AP").items:
        left = iter(syllables.within(phrase))
        for word in phrase.text.split():
            if own := list(islice(left, sum(map(str.isalnum, word)))):
                words.append(Item(own[0].start_s, own[-1].end_s, word))
    tiers = (Tier("words", tuple(words)),)
    return replace(sentence, tiers=tiers, grid=_grid_bytes(tiers, sentence.duration_s))


def with_text_only(sentence: Sentence) -> Sentence:
    text = " ".join(item.text for item in find_tier(sentence.tiers, "AP").items)
    return replace(sentence, grid=text.encode(), suffix=".txt")


def grid_in(corpus: Path) -> Path:
    return next(corpus.glob("*/*.TextGrid"))


def lasting(sentences: Sequence[Sentence], duration_s: float) -> Iterator[Sentence]:
    for sentence in cycle(sentences):
        if duration_s <= 0:
            return
        duration_s -= sentence.duration_s
        yield sentence


def write_corpus(folder: Path, sentences: Sequence[Sentence]) -> Path:
    """One subfolder for each speaker. Sounds are hard links, and so come from the system's cache."""
    for number, sentence in enumerate(sentences):
        (home := folder / sentence.speaker).mkdir(parents=True, exist_ok=True)
        os.link(sentence.sound, home / f"{number:05}.wav")
        (home / f"{number:05}{sentence.suffix}").write_bytes(sentence.grid)
    return folder


def join_sounds(sentences: Sequence[Sentence], path: Path) -> None:
    """One 48 kHz stereo file, in which each sentence starts at the sum of the earlier durations."""
    with soundfile.SoundFile(path, "w", _LONG_RATE_HZ, 2, "PCM_16") as file:
        end_s = 0.0
        for sentence in sentences:
            samples, sr = soundfile.read(sentence.sound, dtype="float32", always_2d=True)
            end_s += sentence.duration_s
            samples = np.resize(
                soxr.resample(samples[:, 0], sr, _LONG_RATE_HZ), round(end_s * _LONG_RATE_HZ) - file.frames
            )
            file.write(samples[:, None] * np.float32([0.9, 0.6]))


def joined(sentences: Sequence[Sentence], sound: Path) -> Sentence:
    """The recording whose `sound` `join_sounds` made."""
    items: dict[str, list[Item]] = {tier.name: [] for tier in sentences[0].tiers}
    at_s = 0.0
    for sentence in sentences:
        for tier in sentence.tiers:
            items[tier.name] += [Item(at_s + start_s, at_s + end_s, text) for start_s, end_s, text in tier.items]
        at_s += sentence.duration_s
    tiers = tuple(replace(tier, items=tuple(items[tier.name])) for tier in sentences[0].tiers)
    return Sentence(sound, at_s, "all", tiers, _grid_bytes(tiers, at_s))


def _grid_bytes(tiers: Sequence[Tier], end_s: float) -> bytes:
    return Grid.from_praat(build_textgrid(tiers, 0, end_s)).to_bytes()


class Bench:
    """A scratch folder with the source's sentences, in which corpora are laid out."""

    def __init__(self, source: Path, folder: Path, scale: float) -> None:
        self.folder, self.scale = folder, scale
        self.sentences = read_source(source, folder / "source")
        self._numbers = count()

    @cached_property
    def praat(self) -> Praat:
        return Praat("praat", Path.home())

    def in_praat(self, *lines: str) -> Command:
        return [self.praat.program, *self.praat.trust, "--run", self.praat.script(*lines)]

    def fresh(self, sentences: Sequence[Sentence]) -> Path:
        """A corpus that has never been annotated. None is removed before the end, which would slow the disk."""
        return write_corpus(self.folder / f"corpus{next(self._numbers)}", sentences)

    def typical(self) -> list[Sentence]:
        """The one sentence of median length."""
        return [sorted(self.sentences, key=lambda each: each.duration_s)[len(self.sentences) // 2]]

    def hours(self, hours: float) -> list[Sentence]:
        return list(lasting(self.sentences, self.scale * 3600 * hours))

    def small_files(self, files: int) -> list[Sentence]:
        """From the shorter half of the sentences."""
        short = [each for each in self.sentences if each.duration_s <= self.typical()[0].duration_s]
        return list(islice(cycle(short), round(self.scale * files)))

    def recording(self, hours: float, change: Callable[[Sentence], Sentence] = lambda each: each) -> list[Sentence]:
        """One sound at 48 kHz in stereo. `change` is made to each sentence's tiers."""
        parts, sound = self.hours(hours), self.folder / f"{hours}h.wav"
        if not sound.exists():
            join_sounds(parts, sound)
        return [joined(list(map(change, parts)), sound)]
