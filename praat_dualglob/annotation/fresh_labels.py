"""The labels that `annotate` would write, made in memory for `evaluate`."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from operator import methodcaller
from pathlib import Path

from praat_dualglob.annotation.file_job import FileJob
from praat_dualglob.annotation.provenance import Run, describe_run
from praat_dualglob.annotation.scheduling import Progress, cost_of, outcomes_of, pool_surveys, pools_pitch, worker_count
from praat_dualglob.annotation.settings import Settings
from praat_dualglob.annotation.workers import Workers
from praat_dualglob.corpus.discovery import Recording
from praat_dualglob.corpus.tiers import Tier
from praat_dualglob.errors import DualGlobError
from praat_dualglob.model.files import read_recipe

_NO_SOUND = "no single sound of this name to label. If it lies elsewhere, use --audio."


@dataclass
class FreshLabels:
    """A labeller for `evaluate_corpus`. Once it has labelled a file, `runs` describes it."""

    settings: Settings
    model_path: Path | None
    device: str
    jobs: int | None
    progress: Progress
    runs: list[Run] = field(default_factory=list)

    def __call__(
        self, wanted: Sequence[Recording], corpus: Sequence[Recording]
    ) -> Iterator[tuple[Recording, Sequence[Tier] | DualGlobError]]:
        yield from ((each, DualGlobError(_NO_SOUND)) for each in wanted if not each.sound_path)
        if not (labelled := [each for each in wanted if each.sound_path]):
            return
        recipe = read_recipe(self.model_path)
        is_pooled = pools_pitch(self.settings, recipe)
        speakers = {each.speaker for each in labelled} if is_pooled else set()
        heard = [each for each in corpus if each.sound_path and each.speaker in speakers]
        job = FileJob(self.settings, tracker=recipe.tracker, model_path=self.model_path, device=self.device)
        with Workers(job, worker_count(list(map(cost_of, heard or labelled)), self.jobs)) as workers:
            surveys, pools = pool_surveys(workers, heard, list(map(cost_of, heard)), self._show)
            tracks = {each: survey.track for each, survey in zip(heard, surveys, strict=True)}
            tasks = (methodcaller("label", each, tracks.get(each), pools.get(each.speaker)) for each in labelled)
            outcomes = outcomes_of(workers, tasks, labelled, list(map(cost_of, labelled)), self._show)
            for recording, outcome in zip(labelled, outcomes, strict=True):
                if outcome.model_digest and not self.runs:
                    run = describe_run(self.settings, recipe, self.model_path, outcome.model_digest, pooled=is_pooled)
                    self.runs.append(run)
                yield recording, DualGlobError(outcome.problem.message) if outcome.problem else outcome.tiers

    def _show(self, part: float) -> None:
        self.progress(part, 1)
