"""The labels that `annotate` would write, made in memory for `evaluate`."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from operator import methodcaller
from pathlib import Path
from typing import TYPE_CHECKING

from praat_dualglob.annotation.provenance import Run, describe_run
from praat_dualglob.annotation.settings import Settings
from praat_dualglob.corpus.discovery import Recording
from praat_dualglob.corpus.grids import read_grid
from praat_dualglob.corpus.tiers import Tier
from praat_dualglob.errors import DualGlobError

if TYPE_CHECKING:
    from praat_dualglob.annotation.file_job import Histograms, Outcome
    from praat_dualglob.model.classifier import Model

_FILES_PER_WORKER = 500  # fewer are tracked before a worker has started
_MOST_WORKERS = 4  # they only track pitch, and more would wait for the model


@dataclass
class FreshLabels:
    """A labeller for `evaluate_corpus`. Nothing heavy is imported until it is called; then `runs` describes it."""

    settings: Settings
    model_path: Path | None
    device: str
    jobs: int | None
    progress: Callable[[float, float], None]
    runs: list[Run] = field(default_factory=list)

    def __call__(
        self, wanted: Sequence[Recording], corpus: Sequence[Recording]
    ) -> Iterator[tuple[Recording, Sequence[Tier] | DualGlobError]]:
        for recording in wanted:
            if not recording.sound_path:
                yield (
                    recording,
                    DualGlobError("no single sound of this name to label. If it lies elsewhere, use --audio."),
                )
        labelled = {recording for recording in wanted if recording.sound_path}
        if not labelled:
            return

        import torch

        from praat_dualglob.model.files import load_model

        torch.set_num_threads(1)  # as in annotate, since sums in another order could change a label
        model = load_model(self.model_path, device=self.device)
        is_pooled = bool(self.settings.options.speaker or model.recipe.pools_speakers)
        self.runs.append(describe_run(self.settings, model.recipe, self.model_path, model.digest, pooled=is_pooled))
        pools: dict[str, Histograms] = defaultdict(dict)
        speakers = {recording.speaker for recording in labelled} if is_pooled else set()
        heard = [each for each in corpus if each in labelled or (each.sound_path and each.speaker in speakers)]
        surveys: Iterable[tuple[Recording, Outcome]] = self._survey(heard, model)
        if is_pooled:
            surveys = list(surveys)
            for recording, survey in surveys:
                for voice, histogram in survey.histograms.items():
                    pools[recording.speaker][voice] = pools[recording.speaker].get(voice, 0) + histogram
        for recording, survey in surveys:
            if recording in labelled:
                try:
                    yield recording, self._label(recording, survey, model, pools[recording.speaker])
                except DualGlobError as error:
                    yield recording, error.with_traceback(None)

    def _survey(self, recordings: Sequence[Recording], model: "Model") -> Iterator[tuple[Recording, "Outcome"]]:
        from praat_dualglob.annotation.file_job import FileJob, Outcome
        from praat_dualglob.annotation.workers import Workers, available_cores

        job = FileJob(self.settings, tracker=model.recipe.tracker, model_path=self.model_path, device="cpu")
        count = min(len(recordings) // _FILES_PER_WORKER, self.jobs or _MOST_WORKERS, available_cores())
        with Workers(job, count) as workers:
            outcomes = workers.map(methodcaller("survey", recording) for recording in recordings)
            for done, (recording, outcome) in enumerate(zip(recordings, outcomes, strict=True), 1):
                self.progress(done, len(recordings))
                yield recording, outcome if isinstance(outcome, Outcome) else Outcome()

    def _label(self, recording: Recording, survey: "Outcome", model: "Model", pool: "Histograms") -> Sequence[Tier]:
        from praat_dualglob.annotation.preparing import make_plan, stale_tiers, voices_of
        from praat_dualglob.annotation.recording import label_grid

        if survey.problem or not survey.track:
            raise DualGlobError(survey.problem.message if survey.problem else "its process died. Try --jobs 1.")
        grid = read_grid(recording.grid_path, encoding=self.settings.options.encoding)
        stale = stale_tiers(grid, self.settings)
        plan = make_plan(grid, voices_of(grid, self.settings, stale), stale, force=False)
        # Forced only here: a person's edited APs are still used, but none of their labels gets among the answers.
        return label_grid(grid, plan, survey.track, model, replace(self.settings, force=True), pooled=pool).grid.tiers
