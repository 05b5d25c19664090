"""A methods paragraph for the user's paper. It claims nothing that the records and the tiers do not show."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from praat_dualglob import __version__
from praat_dualglob.evaluation.results import Evaluation
from praat_dualglob.ktobi.flags import TRAINED_ON
from praat_dualglob.ktobi.patterns import UNKNOWN
from praat_dualglob.model.files import NAMED_MODELS
from praat_dualglob.provenance.record import RecordedRun
from praat_dualglob.report.reading import Row
from praat_dualglob.textgrid.roles import AP_TIER, SYLLABLE_TIER, WORD_TIER
from praat_dualglob.wording import count

_PAPER = (
    "Joo, H. and Lee, G. (2026). Deep supervised contrastive learning of pitch contours for robust pitch accent "
    "classification in Seoul Korean. ACL 2026. arXiv:2604.19477."
)
_KTOBI = "Jun, S.-A. (2000). K-ToBI (Korean ToBI) labelling conventions, version 3.1."
_PYIN = (
    "Mauch, M. and Dixon, S. (2014). pYIN: A fundamental frequency estimator using probabilistic threshold "
    "distributions. ICASSP 2014."
)
_TRACKERS = {  # by method, and whether it follows glides
    ("pyin", False): "pYIN (Mauch and Dixon 2014)",
    ("pyin", True): "the tool's variant of pYIN (Mauch and Dixon 2014), whose analysis window follows glides,",
    ("praat", False): "Praat's autocorrelation method",
    ("praat", True): "Praat's autocorrelation method, with the candidates of three window lengths joined in one path,",
}


@dataclass(frozen=True)
class Methods:
    """Square brackets in `text` mark what only the user can supply. `cautions` are for them, not for their paper."""

    text: str
    cautions: list[str]
    references: list[str]

    @property
    def parts(self) -> list[str]:
        """`text` in pieces, of which every second one is in square brackets."""
        return re.split(r"(\[.*?\])", self.text)


def write_methods(
    rows: Sequence[Row],
    runs: Sequence[RecordedRun],
    *,
    unrecorded: int,
    derived: Counter[str],
    evaluation: Evaluation | None,
) -> Methods:
    """`unrecorded` counts the files with no record of settings, and `derived` those with each tier that we made."""
    files = len({row.recording.name for row in rows})
    versions = list(dict.fromkeys(run.version for run in runs))
    accounts = list(dict.fromkeys(map(_account, runs)))
    sentences = [
        f"We labelled {count(len(rows), 'accentual phrase')} (APs) in {count(files, 'recording')} with K-ToBI "
        f"tones (Jun 2000) using praat-dualglob {' and '.join(versions) or '[version]'}, which gives each AP one of "
        "the 16 tonal patterns of Joo and Lee (2026) with a convolutional network modelled on their Dual-Glob."
    ]
    cautions = []
    if len(accounts) > 1:
        sentences += [f"[Files of setting {number}:] {each}" for number, each in enumerate(accounts, 1)]
        cautions.append(
            f"The files were labelled with {len(accounts)} different settings. Say which apply to which files, or "
            "annotate the whole corpus again in one run; your corrections will stay."
        )
    else:
        sentences += accounts
    if unrecorded:
        sentences.append(
            f"[For {count(unrecorded, 'recording')}, state the model, what it learned from, and the pitch tracker.]"
        )
        cautions.append(
            f"No settings are on record for {unrecorded:,} of the {count(files, 'file')}. Annotate them again to "
            "record some; your corrections will stay."
        )
    sentences += [*_phrasing(derived, files), *_review(rows)]
    if evaluation and evaluation.scores.accuracy.total and not evaluation.warnings:
        sentences.append(_agreement(evaluation))
    else:
        cautions.append(
            "The paragraph gives no accuracy. To measure it on your speech, label a random sample without seeing the "
            "model's answers, and make the report with --reference-tier. The accuracy in Joo and Lee (2026) is that "
            "of their model on their data, and does not hold for these labels."
        )
    references = [_PAPER, _KTOBI, *([_PYIN] if any(run.settings.method == "pyin" for run in runs) else [])]
    tool = f"praat-dualglob, version {' and '.join(versions) or __version__} [computer software]."
    return Methods(" ".join(sentences), cautions, [*references, tool])


def _account(run: RecordedRun) -> str:
    tracker, digest = run.tracker, f"SHA-256 {run.model_digest[:12]}"
    real = f"read Seoul Korean by SELVAS AI and KAIST ({run.licence}), whose labels were made by a language model"
    if run.settings.model and run.settings.model.name not in NAMED_MODELS:
        model = (
            f"The model was {run.settings.model.name} ({run.recipe} recipe, {digest}), trained on [describe its data]"
            + (f" after {real}." if run.licence else ".")
        )
    elif run.licence:
        model = (
            f"The model was the one shipped with the tool ({digest}), whose weights were fitted to simulated F0 "
            f"contours and to {real}, not to Joo and Lee's data."
        )
    else:
        model = (
            f"The model was one shipped with the tool ({digest}), whose weights were fitted to simulated F0 "
            "contours alone, not to recorded speech or to Joo and Lee's data."
        )
    return (
        f"{model} F0 was tracked with {_TRACKERS[run.settings.method, tracker.follows_glides]} "
        f"between {tracker.fmin_hz:g} and {tracker.fmax_hz:g} Hz "
        f"every {1000 * tracker.step_s:.3g} ms, and normalised to the speaker's range "
        f"{'over all of their recordings' if run.pooled else 'within each recording'}. "
        + (
            "The AP's first consonant, as spelled in Hangul, served as a prior for its first tone."
            if not run.settings.ignore_text and run.recipe != "paper"
            else "The AP's first consonant was not used."
        )
    )


def _phrasing(derived: Counter[str], files: int) -> Iterator[str]:
    if derived[WORD_TIER]:
        yield (
            f"Words were aligned with the transcript in {count(derived[WORD_TIER], 'recording')} by the tool's "
            "aligner, whose weights were trained on speech by SELVAS AI and KAIST (CC BY-NC-SA 4.0, for research only)."
        )
    for tier, what in ((AP_TIER, "AP boundaries"), (SYLLABLE_TIER, "syllable times")):
        if number := derived[tier]:
            yield f"The tool derived the {what} in {'all' if number == files else f'{number:,} of the'} recordings."
    yield (
        "The pattern of an AP at the end of an intonation phrase ends in L for L%, and in H for any boundary tone "
        "that holds an H."
    )


def _review(rows: Sequence[Row]) -> Iterator[str]:
    checked = [row for row in rows if row.ap.label and row.ap.predicted]
    if checked:
        changed = sum(row.ap.pattern != row.ap.predicted for row in checked)
        yield (
            f"A person accepted or changed {count(len(checked), 'AP')} ({len(checked) / len(rows):.1%}), and gave "
            f"{changed:,} of them a pattern other than the model's."
        )
    else:
        yield "No label was marked as checked by a person."
    if unknown := sum(row.ap.pattern == UNKNOWN for row in rows):
        yield f"{count(unknown, 'AP')} ({unknown / len(rows):.1%}) could not be judged and got no pattern."
    if learned := sum(TRAINED_ON in row.ap.flags for row in rows):
        yield f"The model had been trained on {learned:,} of the APs."


def _agreement(evaluation: Evaluation) -> str:
    scores = evaluation.scores
    low, high = scores.speaker_interval or scores.accuracy.interval or (0, 1)
    kappa = "" if scores.kappa is None else f"; Cohen's κ = {scores.kappa:.2f}"
    return (
        f"Before any correction, the model's pattern agreed with reference labels [say who made them, and how] in "
        f"{scores.accuracy.value:.1%} of {count(scores.accuracy.total, 'AP')} (95% interval over "
        f"{'speakers' if scores.speaker_interval else 'APs'} {low:.1%} to {high:.1%}{kappa})."
    )
