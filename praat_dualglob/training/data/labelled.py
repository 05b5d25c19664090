"""Labelled data as read once, from which each recipe makes its own examples."""

import os
from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field

from praat_dualglob.corpus.discovery import Problem
from praat_dualglob.errors import DualGlobError, UsageError
from praat_dualglob.ktobi.patterns import ENDINGS
from praat_dualglob.model.recipe import Recipe
from praat_dualglob.pitch.track import TrackerSettings
from praat_dualglob.training.examples import Examples, LabelledVoice, examples_of, join_examples

CORPUS, CLIPS, CONTOURS, SIMULATION = "TextGrids", "sound clips", "F0 contours", "simulated contours"
UNREADABLE = "unreadable"
UNNAMED = "(unnamed)"  # the speaker, where the data does not say
_MOST_PROBLEMS_SHOWN = 5

Progress = Callable[[float, float], None]


@dataclass(frozen=True)
class Source:
    """One file's labelled voices, with their pitch as a tracker's settings ask."""

    name: str
    voices: Callable[[TrackerSettings], list[LabelledVoice]]


@dataclass(frozen=True)
class Lone:
    """What is known of most APs in data where each stands alone, without neighbours or syllable times."""

    has_sound: bool
    has_counts: bool
    has_text: bool


@dataclass
class Skipped:
    """Labels that cannot be used: how many for each reason, and where the first one stands."""

    counts: Counter[str] = field(default_factory=Counter)
    firsts: dict[str, str] = field(default_factory=dict)

    def add(self, reason: str, where: str) -> None:
        self.counts[reason] += 1
        self.firsts.setdefault(reason, where)

    def lines(self) -> list[str]:
        return [f"Left out {n:,}: {reason} (first: {self.firsts[reason]})." for reason, n in self.counts.most_common()]


@dataclass
class LabelledData:
    """`problems` holds the files that failed, and grows when pitch is tracked. `pooled` is as in `examples_of`."""

    kind: str
    sources: Sequence[Source]
    pooled: bool
    problems: list[Problem] = field(default_factory=list)
    skipped: Skipped = field(default_factory=Skipped)
    selected: bool = False  # the labels are of APs that a person picked after seeing the model's answers
    lone: Lone | None = None
    jobs: int | None = None
    _tracked: dict[TrackerSettings, list[list[LabelledVoice]]] = field(default_factory=dict, repr=False)

    def examples(self, recipe: Recipe, *, on_progress: Progress = lambda done, total: None) -> Examples:
        """The labelled APs, speaker by speaker. Every recipe gets the same APs in the same order."""
        parts = []
        for voices in self.speakers(recipe.tracker, on_progress=on_progress):
            are_clips = self.kind == SIMULATION and all(len(voice.phrases) == 1 for voice in voices)
            parts.append(examples_of(voices, recipe, pooled=self.pooled or recipe.pools_speakers or are_clips))
        return join_examples(parts)

    def speakers(
        self, tracker: TrackerSettings, *, on_progress: Progress = lambda done, total: None
    ) -> list[list[LabelledVoice]]:
        """Each speaker's voices, with their pitch."""
        if tracker not in self._tracked:
            self._tracked[tracker] = self._track(tracker, on_progress)
        return self._tracked[tracker]

    def _track(self, tracker: TrackerSettings, on_progress: Progress) -> list[list[LabelledVoice]]:
        def attempt(source: Source) -> list[LabelledVoice] | Problem:
            try:
                return source.voices(tracker)
            except UsageError:
                raise
            except DualGlobError as error:
                return Problem(source.name, UNREADABLE, str(error))

        by_speaker, sound = defaultdict(list), []
        pool = ThreadPoolExecutor(self.jobs or os.cpu_count())  # The trackers release the GIL.
        try:
            for done, (source, result) in enumerate(zip(self.sources, pool.map(attempt, self.sources), strict=True), 1):
                on_progress(done, len(self.sources))
                if isinstance(result, Problem):
                    self.problems.append(result)
                    continue
                sound.append(source)
                for voice in result:
                    by_speaker[voice.speaker].append(voice)
        finally:
            pool.shutdown(cancel_futures=True)
        self.sources = sound
        if not sound:
            raise self.nothing_usable()
        return list(by_speaker.values())

    def nothing_usable(self) -> UsageError:
        """The error for data without one labelled AP, with all that is known of why."""
        causes = [f"{problem.name}: {problem.message}" for problem in self.problems[:_MOST_PROBLEMS_SHOWN]]
        if (more := len(self.problems) - len(causes)) > 0:
            causes.append(f"{more:,} more files failed.")
        return UsageError(
            "\n".join([f"no labelled AP can be used in these {self.kind}.", *self.skipped.lines(), *causes])
        )


def known_ending(ending: str | None) -> str | None:
    """None for the rare boundary tones that the tool does not write."""
    return ending if ending in ENDINGS else None
