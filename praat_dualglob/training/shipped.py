"""Rebuild the default model: fine-tune the simulated one on the public speech, and give it a phraser.

    python -m praat_dualglob.training.shipped SOURCE --labels data/labels.tsv --out FILE

SOURCE is a clone of the public corpus, or an indexed copy. All times come from the tool's own aligner.
"""

import argparse
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

import torch
from threadpoolctl import threadpool_limits

from praat_dualglob.errors import DualGlobError, UsageError
from praat_dualglob.model.classifier import Model
from praat_dualglob.model.files import SIMULATED, load_model
from praat_dualglob.model.phraser import Phraser
from praat_dualglob.model.recipe import Recipe
from praat_dualglob.training.checkpoints import check_model_path, save_model
from praat_dualglob.training.copies import copies_of
from praat_dualglob.training.examples import Examples, examples_of, join_examples, simulate_examples
from praat_dualglob.training.fitting import too_long
from praat_dualglob.training.phrasing import LabelledJunctures, junctures_of, train_phraser
from praat_dualglob.training.public_speech import CREDIT, LICENCE, PublicSentence, read_public_speech
from praat_dualglob.training.tuning import mean_model, tune_model
from praat_dualglob.training.word_labels import Pass, read_word_labels
from praat_dualglob.workers import Crash, Workers

SEED = 42
_SIMULATED_APS = 16_000
_RUNS = 3  # Their mean is steadier than any one, and costs nothing when annotating.


@dataclass(frozen=True)
class Lesson:
    """What one sentence teaches, over all its copies; or the simulator, where `sentence` is None."""

    sentence: PublicSentence | None
    aps: Examples
    junctures: Sequence[LabelledJunctures] = ()


def gather_lessons(source: Path, labels: Path, recipe: Recipe, *, seed: int, jobs: int) -> list[Lesson]:
    passes = read_word_labels(labels)
    sentences = [sentence for sentence in read_public_speech(source) if sentence.source in passes]
    if len(sentences) < len(passes):
        raise UsageError(f"{source} lacks {len(passes) - len(sentences)} of the sentences in {labels}. Get all of it.")
    tasks = [partial(_sentence_lesson, sentence, passes[sentence.source], recipe, seed) for sentence in sentences]
    with Workers(jobs) as workers:
        lessons = list(workers.map([partial(_simulated_lesson, recipe, seed), *tasks]))
    if any(isinstance(each, Crash) for each in lessons):
        raise DualGlobError("a worker died while it prepared the sentences. Use --jobs 1 to see why.")
    return lessons


def tuned_on(start: Model, lessons: Sequence[Lesson], *, seed: int) -> Model:
    aps = join_examples([lesson.aps for lesson in lessons])
    aps = aps[~too_long(aps, start.recipe)]
    tuned = mean_model([tune_model(start, aps, start.recipe.tuning, seed=seed + run) for run in range(_RUNS)])
    return replace(tuned, recipe=replace(start.recipe, licence=LICENCE, credit=CREDIT))


def phraser_from(lessons: Sequence[Lesson], *, seed: int) -> Phraser:
    return train_phraser([each for lesson in lessons for each in lesson.junctures], seed=seed)


def _sentence_lesson(sentence: PublicSentence, passes: Sequence[Pass], recipe: Recipe, seed: int) -> Lesson:
    copies = copies_of(sentence, passes, recipe.tracker, seed)
    return Lesson(
        sentence, examples_of(copies, recipe, real=False), [junctures_of(each) for each in copies if each.words]
    )


def _simulated_lesson(recipe: Recipe, seed: int) -> Lesson:
    """From other speakers than the starting model's, which has the same seed."""
    return Lesson(None, simulate_examples(_SIMULATED_APS, recipe, seed=seed + 1))


def main(arguments: Sequence[str] | None = None) -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("source", type=Path)
    parser.add_argument("--labels", type=Path, required=True)
    parser.add_argument("--out", type=Path, required=True)
    parser.add_argument("--start", type=Path, default=SIMULATED)
    parser.add_argument("--seed", type=int, default=SEED)
    parser.add_argument("--jobs", type=int, default=1, help="for preparing the sentences; the result is the same")
    options = parser.parse_args(arguments)
    torch.set_num_threads(1)
    try:
        check_model_path(options.out)
        start, seed = load_model(options.start), options.seed
        with threadpool_limits(1):
            lessons = gather_lessons(options.source, options.labels, start.recipe, seed=seed, jobs=options.jobs)
            model = replace(tuned_on(start, lessons, seed=seed), phraser=phraser_from(lessons, seed=seed))
        save_model(model, options.out)
    except (DualGlobError, OSError) as error:
        parser.error(str(error))


if __name__ == "__main__":
    from praat_dualglob.training import shipped  # under its own name, by which the workers find their tasks

    shipped.main()
