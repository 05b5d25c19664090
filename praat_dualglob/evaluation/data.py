"""The model's scores on clips, contour tables and simulations, which have no tiers to compare."""

from dataclasses import replace

from praat_dualglob.evaluation.comparison import Choice, Comparison, case_of
from praat_dualglob.evaluation.results import Evaluation, gather
from praat_dualglob.ktobi.hangul import expected_first_tone
from praat_dualglob.model.files import load_model
from praat_dualglob.settings import Settings
from praat_dualglob.training.data.labelled import SIMULATION, LabelledData
from praat_dualglob.workers import Progress, unwatched


def evaluate_data(
    data: LabelledData, choice: Choice, settings: Settings, *, device: str = "auto", progress: Progress = unwatched
) -> Evaluation:
    model = load_model(settings.model, device=device)
    has_counts = not data.lone or data.lone.has_counts
    cases = []
    for utterance in data.utterances(model.recipe, on_progress=progress):
        for ap in model.predict(utterance, use_text=not settings.ignore_text).aps:
            if ap.label:
                count = len(ap.syllables) if has_counts else None
                case = case_of(ap, ap.label.pattern, ap.label.ending, count, expected_first_tone(ap.text))
                cases.append(replace(case, speaker=utterance.speaker, sex=utterance.sex))
    choice = replace(choice, reference=choice.reference or "label")
    evaluation = gather([("", [Comparison("", choice.reference or "", cases, by_model=True)])], choice, data.problems)
    return replace(
        evaluation,
        files=data.files,
        labelled_now=data.files,
        warnings=(*evaluation.warnings, *data.skipped.lines()),
        notes=(*evaluation.notes, _caveat(data)),
    )


def _caveat(data: LabelledData) -> str:
    if data.kind == SIMULATION:
        return "A score on simulated contours says nothing about speech."
    lacking = "syllable times" if data.lone and data.lone.has_counts else "syllable counts"
    return f"These APs have no neighbours or {lacking}. A model that uses them does better on TextGrids."
