"""Which APs a review shows, in which order, and what it says about each."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from hashlib import blake2b
from unicodedata import normalize

from praat_dualglob.corpus import grid_formats
from praat_dualglob.corpus.grids import Grid
from praat_dualglob.corpus.options import CorpusOptions
from praat_dualglob.corpus.records import (
    AP_GONE,
    AP_MERGED,
    AP_SPLIT,
    BLIND_TIER,
    PATTERN_TIER,
    Entry,
    annotated_prefixes,
    named_tier,
    read_entries,
)
from praat_dualglob.corpus.spans import counterpart
from praat_dualglob.corpus.tier_choice import split_speaker
from praat_dualglob.corpus.voices import read_voices
from praat_dualglob.errors import DualGlobError
from praat_dualglob.ktobi.patterns import PATTERNS
from praat_dualglob.plugin.journal import journal_key
from praat_dualglob.plugin.messages import Request, Row, count, info

_SITTING = 500  # steps that Praat is given at a time
_LONGEST_TEXT = 40


@dataclass(frozen=True)
class Sample:
    """The first `size` APs in an order that only `seed` and the APs themselves decide."""

    size: int
    seed: int


@dataclass(frozen=True, slots=True)
class Step:
    """Steps are taken in order of `rank`. `is_done` says that a blind label is there already."""

    rank: float
    file: str
    prefix: str
    entry: Entry
    is_done: bool = False


def read_sample(request: Request) -> Sample | None:
    """None for an ordinary review."""
    return Sample(int(request.text("size")), int(request.text("seed"))) if "size" in request.fields else None


def check_annotated(grid: Grid) -> None:
    if not annotated_prefixes(grid.tiers):
        raise DualGlobError(f"there is no {PATTERN_TIER} tier yet. Annotate first.")


def candidates(grid: Grid, file: str, stem: str, sample: Sample | None) -> Iterator[Step]:
    """`stem` names the recording in the draw, which must not depend on the folder that was chosen."""
    for prefix in annotated_prefixes(grid.tiers):
        blind = named_tier(grid.tiers, prefix, BLIND_TIER) if sample else None
        for entry in read_entries(grid.tiers, prefix):
            if entry.record is None or AP_GONE in entry.flags:
                continue
            if sample:
                lot = normalize("NFC", f"{sample.seed} {stem} {prefix} {entry.start_s:.3f}").encode(errors="replace")
                rank = int.from_bytes(blake2b(lot, digest_size=6).digest())
                yield Step(rank, file, prefix, entry, bool(blind and counterpart(entry, blind.items) is not None))
            elif entry.label and (AP_SPLIT in entry.flags or AP_MERGED in entry.flags):
                yield Step(-1, file, prefix, entry)
            elif entry.label and not entry.is_checked:
                yield Step(entry.record.confidence or 0, file, prefix, entry)


def sitting(steps: Sequence[Step], sample: Sample | None) -> tuple[list[Step], list[Row]]:
    """The steps to take now, and what to say if that is none or not all."""
    ranked = sorted(steps, key=lambda step: (step.rank, step.file, step.entry.start_s))
    waiting = [step for step in ranked[: sample.size] if not step.is_done] if sample else ranked
    if not waiting:
        size = min(sample.size, len(ranked)) if sample else 0
        return [], info(f"The sample of {count(size, 'AP')} is labelled." if sample else "Every AP has been checked.")
    more = f"{len(waiting):,} APs are waiting. These are the first {_SITTING}; start again for the next."
    return waiting[:_SITTING], info(more if len(waiting) > _SITTING else "")


def step_rows(grid: Grid, steps: Sequence[Step], options: CorpusOptions, *, is_blind: bool) -> dict[Step, Row]:
    """For steps in one grid. Reading its APs now shows at once whether a change could be written."""
    phrases = {voice.prefix: voice.units for voice in read_voices(grid.tiers, options)}
    rows = {}
    for step in steps:
        entry, own = step.entry, phrases.get(step.prefix, ())
        index = counterpart(entry, own)
        text = " ".join(own[index].text.split())[:_LONGEST_TEXT] if index is not None else ""
        row: Row = {
            "kind": "step",
            "key": journal_key(step.file, step.prefix, is_blind=is_blind),
            "start": entry.start_s,
            "end": entry.end_s,
            "text": f"{step.prefix}{text}",
            "file": step.file,
        }
        rows[step] = row if is_blind else row | _answer(step)
    return rows


def _answer(step: Step) -> Row:
    entry, record = step.entry, step.entry.record
    assert record
    if record.confidence is None:
        answer = f"no answer ({record.reason})"
    else:
        answer = f"{record.pattern} {record.confidence:.2f},  {record.runner_up} {record.runner_up_confidence:.2f}"
    others = [each for each in (record.pattern, record.runner_up) if each != entry.label and each in PATTERNS]
    return {
        "label": entry.label[:_LONGEST_TEXT],
        "second": others[0] if others else "",
        "answer": f"Model:  {answer}" + (f"   [{' '.join(entry.flags)}]" if entry.flags else ""),
        "label_tier": step.prefix + PATTERN_TIER,
    }


def copy_row(grid: Grid, *, is_blind: bool) -> Row:
    """The grid as text for Praat to show, so that it never opens the file: it would garble CP949."""
    if is_blind:
        ours = [tier.number for tier in grid.tiers if split_speaker(tier.name)[1].startswith("dg-")]
        grid = grid.with_tiers([], remove=ours)
    text = grid_formats.dump(grid.textgrid, grid_formats.GridFormat(grid_formats.SHORT)).decode()
    return {"kind": "copy", "text": text}


def menu_rows() -> list[Row]:
    return [{"kind": "pattern", "text": pattern} for pattern in PATTERNS]
