"""The model's scores on clips, contour tables and simulations, which have no tiers to compare."""

from dataclasses import replace
from pathlib import Path

from praat_dualglob.annotation.provenance import Run, describe_run
from praat_dualglob.annotation.settings import Settings
from praat_dualglob.cli.printing import progress_bar
from praat_dualglob.evaluation.cases import Case
from praat_dualglob.evaluation.comparison import Choice, Comparison
from praat_dualglob.evaluation.results import Evaluation, gather
from praat_dualglob.ktobi.patterns import ENDINGS, PATTERNS
from praat_dualglob.model.classifier import Model, features_of, pattern_probabilities
from praat_dualglob.model.files import load_model
from praat_dualglob.training.data import LabelledData
from praat_dualglob.training.data.labelled import SIMULATION
from praat_dualglob.training.examples import UNLABELLED, Examples


def score_data(
    data: LabelledData, choice: Choice, settings: Settings, model_path: Path | None, *, device: str, quiet: bool
) -> tuple[Evaluation, list[Run]]:
    """The scores, and a record of how the answers were made."""
    model = load_model(model_path, device=device)
    with progress_bar("Tracking pitch", quiet=quiet) as progress:
        examples = data.examples(model.recipe, on_progress=progress)
    cases = _cases(examples, model, use_text=settings.use_text)
    if data.lone and not data.lone.has_counts:
        cases = [replace(case, syllables=None) for case in cases]
    choice = replace(choice, reference=choice.reference or "label")
    evaluation = gather([("", [Comparison("", choice.reference or "", cases, by_model=True)])], choice, data.problems)
    evaluation = replace(
        evaluation,
        files=len(data.sources),
        labelled_now=len(data.sources),
        warnings=(*evaluation.warnings, *data.skipped.lines()),
        notes=(*evaluation.notes, _caveat(data)),
    )
    pooled = data.pooled or model.recipe.pools_speakers
    return evaluation, [describe_run(settings, model.recipe, model_path, model.digest, pooled=pooled)]


def _cases(examples: Examples, model: Model, *, use_text: bool) -> list[Case]:
    features = features_of(model.encoder, examples.contours, model.recipe)
    syllables, onsets = examples.contours.syllables, examples.first_tones.tolist()
    chances = pattern_probabilities(model, features, syllables, onsets if use_text else None)
    endings = model.ending_head.scores(features).argmax(1)
    return [
        Case(
            reference=PATTERNS[examples.patterns[row]],
            predicted=PATTERNS[chances[row].argmax()],
            confidence=float(chances[row].max()),
            reference_ending=None if examples.endings[row] == UNLABELLED else ENDINGS[examples.endings[row]],
            predicted_ending=ENDINGS[endings[row]],
            syllables=int(syllables[row]),
            onset_tone=onsets[row],
            speaker=str(examples.speakers[row]),
            sex=str(examples.sexes[row]),
            trained_on=examples.fingerprints[row] in model.trained_on,
        )
        for row in range(len(examples))
    ]


def _caveat(data: LabelledData) -> str:
    if data.kind == SIMULATION:
        return "A score on simulated contours says nothing about speech."
    lacking = "syllable times" if data.lone and data.lone.has_counts else "syllable counts"
    return f"These APs have no neighbours or {lacking}. A model that uses them does better on TextGrids."
