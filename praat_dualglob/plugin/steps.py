"""What Praat shows at each step of a review, and what the forms ask for."""

from collections.abc import Sequence

from praat_dualglob.ktobi.patterns import BOUNDARY_TONES, PATTERNS, UNSURE_BOUNDARY
from praat_dualglob.labels.agreement import agreed
from praat_dualglob.labels.reading import PATTERN_TIER, Entry
from praat_dualglob.phrasing.layers import Layers, layers_of
from praat_dualglob.plugin.messages import Instruction, Request
from praat_dualglob.review.edges import splits
from praat_dualglob.review.journal import MEDIAL, journal_key
from praat_dualglob.review.steps import Filter, Sample, Step, aps_of
from praat_dualglob.settings import Settings
from praat_dualglob.textgrid.grid import Grid
from praat_dualglob.textgrid.praat import SHORT, GridFormat, print_textgrid
from praat_dualglob.textgrid.roles import SYLLABLE_TIER, WORD_TIER, split_speaker
from praat_dualglob.textgrid.tiers import counterpart
from praat_dualglob.utterance import AP

JOIN, SPLIT, PITCH = "join", "split", "pitch"

_COMMON_ENDINGS = ("", *BOUNDARY_TONES[:5])
_LONGEST_TEXT = 24
_LONGEST_WORD = 6  # beside a split
_MOST_SPLITS = 5  # More would not fit a small screen.


def read_choice(request: Request) -> Sample | Filter:
    if "sample_size" in request.fields:
        return Sample(int(request.text("sample_size")), int(request.text("seed")))
    return Filter(
        request.text("speaker"),
        request.text("text"),
        request.text("pattern_or_boundary_tone").upper(),
        request.text("flag").lower(),
        {"2": False, "3": True}.get(request.text("position")),
        request.text("order") == "2",
    )


def step_rows(grid: Grid, steps: Sequence[Step], settings: Settings, *, is_blind: bool) -> dict[Step, Instruction]:
    """For steps in one grid. Reading its APs now shows at once whether a change could be written."""
    speakers = {
        prefix: (aps_of(grid, prefix, settings), layers_of(grid, prefix, settings))
        for prefix in {step.prefix for step in steps}
    }
    rows = {}
    for step in steps:
        entry, (aps, layers) = step.entry, speakers[step.prefix]
        index = counterpart(entry, aps)
        row: Instruction = {
            "kind": "step",
            "key": journal_key(step.file, step.prefix, is_blind=is_blind),
            "start": entry.start_s,
            "end": entry.end_s,
            "text": step.prefix + ("" if index is None else _short(aps[index].text)),
            "file": step.file,
        }
        if not is_blind:
            row |= _answers(entry) | _changes(entry, aps, index, layers) | {"label_tier": step.prefix + PATTERN_TIER}
        rows[step] = row
    return rows


def _short(text: str) -> str:
    return " ".join(text.split())[:_LONGEST_TEXT]


def _option(title: str, confidence: float | None) -> str:
    """One line of a list. The script takes its first word for its value."""
    return title + ("" if confidence is None else f"   (model {confidence:.2f})") + "\n"


def _ending(tone: str) -> str:
    return f"{tone} ends the IP" if tone else f"{MEDIAL} an IP"


def _answers(entry: Entry) -> Instruction:
    record = entry.record
    assert record
    chances = {record.pattern: record.confidence, record.runner_up: record.runner_up_confidence}
    others = [each for each in chances if each != entry.label and each in PATTERNS]
    endings = list(dict.fromkeys([*_COMMON_ENDINGS, _short(entry.boundary_tone)]))
    flags = [*filter(None, [record.reason]), *agreed(entry)[0].flags]
    return {
        "label": _short(entry.label),
        "patterns": "".join(_option(_short(each), chances.get(each)) for each in (entry.label, *others)),
        "endings": "".join(
            _option(_ending(each), record.boundary_confidence if each == record.boundary_tone else None)
            for each in endings
        ),
        "ending_at": endings.index(_short(entry.boundary_tone)) + 1,
        "flags": f"Doubts: {', '.join(flags)}" if flags else "",
    }


def _changes(entry: Entry, aps: Sequence[AP], index: int | None, layers: Layers) -> Instruction:
    assert entry.record
    titles = {"keep": _option("is one AP", entry.record.phrasing_confidence)}
    if index is not None and layers.ap_tier:
        for at, (left, right) in enumerate(splits(layers.words_in(aps[index]))[:_MOST_SPLITS]):
            words = left.text.split()[-1][-_LONGEST_WORD:], right.text.split()[0][:_LONGEST_WORD]
            titles[f"{SPLIT} {at}"] = _option(f"split it:  {' | '.join(words)}", None)
        if index + 1 < len(aps):
            titles[JOIN] = _option(f"join it with  {_short(aps[index + 1].text)[: 2 * _LONGEST_WORD]}", None)
    titles[PITCH] = _option("correct the model's pitch...", None)
    return {"phrasings": "".join(titles.values()), "changes": "".join(f"{each}\n" for each in titles)}


def copy_row(grid: Grid, *, is_blind: bool) -> Instruction:
    """The grid as text for Praat to show, so that it never opens the file: it would garble CP949."""
    base = grid.digest
    if is_blind:
        names = {tier.number: split_speaker(tier.name)[1] for tier in grid.tiers}
        ours = [n for n, name in names.items() if name.startswith("dg-") and name not in (WORD_TIER, SYLLABLE_TIER)]
        grid = grid.with_tiers([], remove=ours)
    return {"kind": "copy", "text": print_textgrid(grid.textgrid, GridFormat(SHORT)).decode(), "base": base}


def menu_rows() -> list[Instruction]:
    endings = [_option(_ending(each), None) for each in ("", *BOUNDARY_TONES, UNSURE_BOUNDARY)]
    return [
        {"kind": "all patterns", "text": "".join(_option(each, None) for each in (*PATTERNS, "?"))},
        {"kind": "all endings", "text": "".join(endings)},
    ]
