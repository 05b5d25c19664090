"""An evaluation as tables for the terminal."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence

from rich import box
from rich.console import RenderableType
from rich.table import Table
from rich.text import Text

from praat_dualglob.evaluation.results import Evaluation, LeftOut
from praat_dualglob.evaluation.scores import Confusion, Share
from praat_dualglob.evaluation.summary import Scores

_MOST_ROWS = 30
_MOST_EXAMPLES = 8
_NO_VALUE = "-"


def summary(evaluation: Evaluation) -> Iterator[RenderableType]:
    """The parts of the summary, in order. Users' text is never markup."""
    scores, choice = evaluation.scores, evaluation.choice
    predicted = "The model's own answers" if evaluation.by_model else f"Tier {choice.predicted}"
    against = f" against tier {choice.reference}" if choice.reference else ", with no reference"
    yield Text(predicted + against, "bold")
    yield _table(("Counted", ""), _counts(evaluation))
    if scores.accuracy.total:
        yield _table(("Patterns", "Score", "Text only", "95% interval"), _headline(evaluation))
        yield from _details(scores)
    if boundaries := scores.boundaries:
        shares = {
            "Right boundary tone, of IP-final APs": boundaries.tone,
            "IP ends found (recall)": boundaries.ip_end_recall,
            "IP ends right (precision)": boundaries.ip_end_precision,
            "IP position right, of all APs": boundaries.ip_end_accuracy,
        }
        yield _table(("Intonation phrases", "Score", "APs", "95% interval"), map(_share_row, shares.items()))
        yield from _confusions("Reference tone", boundaries.confusions)
    if (onset := scores.onset).high.total or onset.low.total:
        rows = [
            ("Onset score", _number(onset.score), f"{onset.high.total + onset.low.total:,}"),
            _share_row(("H after an aspirated, tense or fricative onset", onset.high)),
            _share_row(("L after another onset", onset.low)),
        ]
        yield _table(("First tone", "Score", "APs", "95% interval"), rows)
    yield from _left_out("Labels that cannot be read", evaluation.unreadable)
    yield from _left_out("Reference APs whose span differs", evaluation.other_spans)
    yield Text("\n".join(evaluation.notes), "dim")


def _counts(evaluation: Evaluation) -> Iterator[Sequence[str]]:
    scores = evaluation.scores
    counts = {
        "Files": evaluation.files,
        "  labelled now, in memory": evaluation.labelled_now,
        "APs": evaluation.aps,
        "  scored against a reference": scores.accuracy.total,
        "  without a reference": evaluation.without_reference if evaluation.choice.reference else 0,
        f"  answered ? ({_percent(scores.unanswered.value)}), which counts as wrong": scores.unanswered.count,
        "Reference APs whose span differs": len(evaluation.other_spans),
        "Reference APs with no label on the other tier": evaluation.without_prediction,
        "Labels that cannot be read": len(evaluation.unreadable),
    }
    return ((name, f"{count:,}") for name, count in counts.items() if count)


def _headline(evaluation: Evaluation) -> Iterator[Sequence[str]]:
    scores = evaluation.scores
    text_only, interval = _percent(scores.baseline.accuracy.value), _interval(scores.accuracy.interval)
    yield "Accuracy", _percent(scores.accuracy.value), text_only, f"over APs {interval}"
    if scores.speaker_interval:
        yield "", "", "", f"over speakers {_interval(scores.speaker_interval)}"
    yield "Macro-F1", _number(scores.macro_f1), _number(scores.baseline.macro_f1)
    yield "Cohen's kappa", _number(scores.kappa), _number(scores.baseline.kappa)
    if evaluation.other_spans:
        both = scores.span_and_pattern
        yield "Span and pattern right", _percent(both.value), "", _interval(both.interval)
    if scores.calibration:
        yield "In the more confident half", _percent(scores.confident_half)
        yield "Expected calibration error", _number(scores.calibration.error)


def _details(scores: Scores) -> Iterator[RenderableType]:
    classes = [
        (
            each.label,
            f"{each.reference:,}",
            f"{each.predicted:,}",
            *map(_number, (each.precision, each.recall, each.f1)),
        )
        for each in sorted(scores.per_class, key=lambda each: -each.reference)
    ]
    yield _table(("Pattern", "Reference", "Predicted", "Precision", "Recall", "F1"), classes)
    yield from _confusions("Reference", scores.confusions)
    yield _table(("Tone", "Accuracy", "APs", "95% interval"), map(_share_row, scores.per_position.items()))
    for title, groups in (
        ("In the IP", scores.per_ip_position),
        ("Sex", scores.per_sex),
        ("Speaker", scores.per_speaker),
    ):
        listed = list(groups.items())
        if len(listed) > _MOST_ROWS:
            title = f"{title} (lowest {_MOST_ROWS} of {len(listed):,})"
            listed = sorted(listed, key=lambda pair: pair[1].accuracy.value or 0)[:_MOST_ROWS]
        rows = [(*_share_row((name, group.accuracy)), _percent(group.baseline)) for name, group in listed]
        if rows:
            yield _table((title, "Accuracy", "APs", "95% interval", "Text only"), rows)
    if scores.calibration:
        bins = [
            (f"{each.low:.1f}-{each.high:.1f}", f"{each.count:,}", _percent(each.confidence), _percent(each.accuracy))
            for each in scores.calibration.bins
        ]
        yield _table(("Confidence", "APs", "Mean", "Accuracy"), bins)


def _confusions(title: str, cells: Sequence[Confusion]) -> Iterator[RenderableType]:
    wrong = [cell for cell in cells if cell.reference != cell.predicted][:_MOST_EXAMPLES]
    if wrong:
        rows = [(cell.reference, cell.predicted.replace("-", "no IP end"), f"{cell.count:,}") for cell in wrong]
        yield _table((title, "Most often taken for", "APs"), rows)


def _left_out(title: str, labels: Sequence[LeftOut]) -> Iterator[RenderableType]:
    """Plain lines, so that a long file name is never cut. In a long list, a repeated label shows its first place."""
    kinds = defaultdict(list)
    for index, label in enumerate(labels):
        kinds[(label.label, label.tier) if len(labels) > _MOST_EXAMPLES else index].append(label)
    lines = [
        f"  {first.file}, tier {first.tier}, {first.start_s:.3f} s: {first.label[:40]!r}: {first.reason}"
        + (f" (and {len(rest):,} more)" if rest else "")
        for first, *rest in sorted(kinds.values(), key=len, reverse=True)[:_MOST_ROWS]
    ]
    if lines:
        hint = " (--json lists them all)" if len(lines) < len(labels) else ""
        yield Text.assemble((f"{title}{hint}\n", "bold"), "\n".join(lines), "\n")


def _table(headings: Sequence[str], rows: Iterable[Sequence[str]]) -> Table:
    table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, caption=" ")
    for index, heading in enumerate(headings):
        table.add_column(Text(heading), justify="right" if index else "left", overflow="fold")
    for row in rows:
        table.add_row(*map(Text, row))
    return table


def _share_row(named: tuple[str, Share]) -> tuple[str, ...]:
    name, share = named
    return name, _percent(share.value), f"{share.total:,}", _interval(share.interval)


def _percent(value: float | None) -> str:
    return _NO_VALUE if value is None else f"{value:.1%}"


def _number(value: float | None) -> str:
    return _NO_VALUE if value is None else f"{value:.3f}"


def _interval(interval: tuple[float, float] | None) -> str:
    return _NO_VALUE if interval is None else f"{100 * interval[0]:.1f}-{interval[1]:.1%}"
