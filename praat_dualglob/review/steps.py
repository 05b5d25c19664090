"""Which APs a review shows, in which order."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from hashlib import blake2b
from unicodedata import normalize

from praat_dualglob.errors import DualGlobError
from praat_dualglob.ktobi.flags import AP_GONE, AP_MERGED, AP_SPLIT
from praat_dualglob.labels.reading import BLIND_TIER, PATTERN_TIER, Entry, annotated_prefixes, named_tier, read_entries
from praat_dualglob.textgrid.grid import Grid
from praat_dualglob.textgrid.tiers import counterpart
from praat_dualglob.wording import count

_SITTING = 500  # steps that Praat is given at a time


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


def sitting(steps: Sequence[Step], sample: Sample | None) -> tuple[list[Step], str]:
    """The steps to take now, and what to say if that is none or not all."""
    ranked = sorted(steps, key=lambda step: (step.rank, step.file, step.entry.start_s))
    waiting = [step for step in ranked[: sample.size] if not step.is_done] if sample else ranked
    if not waiting:
        size = min(sample.size, len(ranked)) if sample else 0
        return [], f"The sample of {count(size, 'AP')} is labelled." if sample else "Every AP has been checked."
    more = f"{len(waiting):,} APs are waiting. These are the first {_SITTING}; start again for the next."
    return waiting[:_SITTING], more if len(waiting) > _SITTING else ""
