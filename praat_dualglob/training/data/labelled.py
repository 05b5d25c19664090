"""Labelled data as read once, from which each recipe makes its own examples."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field

from praat_dualglob.contours.inputs import with_pooled_range
from praat_dualglob.errors import Problem, UsageError
from praat_dualglob.model.recipe import Recipe
from praat_dualglob.pitch.track import TrackerSettings
from praat_dualglob.training.examples import Examples, examples_of
from praat_dualglob.utterance import Utterance
from praat_dualglob.workers import Progress, unwatched

CORPUS, CLIPS, CONTOURS, SIMULATION = "TextGrids", "sound clips", "F0 contours", "simulated contours"
UNREADABLE = "unreadable"
UNNAMED = "(unnamed)"  # the speaker, where the data does not say
_MOST_PROBLEMS_SHOWN = 5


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
    """`read` gives each file's utterances with their pitch, or its problem. `problems` grows when it is called."""

    kind: str
    files: int
    read: Callable[[TrackerSettings, Progress], Iterable[list[Utterance] | Problem]]
    pooled: bool  # a speaker's range is taken over all their utterances
    problems: list[Problem] = field(default_factory=list)
    skipped: Skipped = field(default_factory=Skipped)
    selected: bool = False  # the labels are of APs that a person picked after seeing the model's answers
    lone: Lone | None = None
    _tracked: dict[TrackerSettings, list[list[Utterance]]] = field(default_factory=dict, repr=False)

    def examples(self, recipe: Recipe, *, on_progress: Progress = unwatched) -> Examples:
        """The labelled APs, speaker by speaker. Every recipe gets the same APs in the same order."""
        return examples_of(self.utterances(recipe, on_progress=on_progress), recipe)

    def utterances(self, recipe: Recipe, *, on_progress: Progress = unwatched) -> list[Utterance]:
        """Whole, with their unlabelled APs, as the recipe's model is to get them."""
        if recipe.tracker not in self._tracked:
            self._tracked[recipe.tracker] = self._by_speaker(self.read(recipe.tracker, on_progress))
        utterances = []
        for own in self._tracked[recipe.tracker]:
            are_clips = self.kind == SIMULATION and all(len(each.aps) == 1 for each in own)
            utterances += with_pooled_range(own) if self.pooled or recipe.pools_speakers or are_clips else own
        return utterances

    def _by_speaker(self, results: Iterable[list[Utterance] | Problem]) -> list[list[Utterance]]:
        by_speaker, known, self.files = defaultdict(list), set(self.problems), 0
        for result in results:
            if isinstance(result, Problem):
                self.problems += [] if result in known else [result]
                continue
            self.files += 1
            for utterance in result:
                by_speaker[utterance.speaker].append(utterance)
        if not by_speaker:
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
