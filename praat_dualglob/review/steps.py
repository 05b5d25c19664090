"""Which APs a review shows, in which order."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from hashlib import blake2b
from math import prod
from unicodedata import normalize

from praat_dualglob.errors import DualGlobError, UsageError
from praat_dualglob.ktobi.flags import AP_GONE, AP_MERGED, AP_SPLIT, CONTRADICTION, MEANINGS
from praat_dualglob.ktobi.patterns import BOUNDARY_TONES, PATTERNS, UNKNOWN, UNSURE_BOUNDARY
from praat_dualglob.labels.agreement import agreed
from praat_dualglob.labels.reading import BLIND_TIER, PATTERN_TIER, Entry, annotated_prefixes, named_tier, read_entries
from praat_dualglob.phrasing.utterances import read_utterances
from praat_dualglob.settings import Settings
from praat_dualglob.storage.names import fold
from praat_dualglob.textgrid.grid import Grid
from praat_dualglob.textgrid.roles import split_speaker
from praat_dualglob.textgrid.tiers import counterpart
from praat_dualglob.utterance import AP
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


@dataclass(frozen=True)
class Filter:
    """Which APs are wanted; an empty field rules none out. `pattern` may be a boundary tone too."""

    speaker: str = ""
    text: str = ""
    pattern: str = ""
    flag: str = ""
    is_final: bool | None = None
    by_file: bool = False  # in order of file and time, not of doubt

    def __post_init__(self) -> None:
        if self.pattern and self.pattern not in (*PATTERNS, *BOUNDARY_TONES, UNKNOWN, UNSURE_BOUNDARY):
            raise UsageError(f'"{self.pattern}" is none of the 16 patterns, and no boundary tone.')
        if self.flag and self.flag not in MEANINGS:
            raise UsageError(f'there is no flag "{self.flag}". The flags are {", ".join(MEANINGS)}.')

    def passes(self, entry: Entry, text: str) -> bool:
        return (
            self.pattern in ("", entry.label, entry.boundary_tone)
            and self.flag in ("", *entry.flags)
            and self.is_final in (None, bool(entry.boundary_tone))
            and _bare(self.text) in _bare(text)
        )


def _bare(text: str) -> str:
    return "".join(fold(text).split())


def candidates(
    grid: Grid, file: str, stem: str, choice: Sample | Filter, settings: Settings, speaker: str = ""
) -> Iterator[Step]:
    """`stem` names the recording in the draw, which must not depend on the folder that was chosen."""
    for prefix in annotated_prefixes(grid.tiers):
        entries = [each for each in read_entries(grid.tiers, prefix) if each.record and AP_GONE not in each.flags]
        if isinstance(choice, Sample):
            blind = named_tier(grid.tiers, prefix, BLIND_TIER)
            for entry in entries:
                lot = normalize("NFC", f"{choice.seed} {stem} {prefix} {entry.start_s:.3f}").encode(errors="replace")
                rank = int.from_bytes(blake2b(lot, digest_size=6).digest())
                yield Step(rank, file, prefix, entry, bool(blind and counterpart(entry, blind.items) is not None))
        elif _bare(choice.speaker) in map(_bare, ("", split_speaker(prefix)[0], speaker, *file.split("/")[:-1])):
            aps = aps_of(grid, prefix, settings) if choice.text else ()
            for entry in entries:
                home = counterpart(entry, aps)
                if awaits_review(entry) and choice.passes(entry, "" if home is None else aps[home].text):
                    yield Step(0 if choice.by_file else _sureness(entry), file, prefix, entry)


def aps_of(grid: Grid, prefix: str, settings: Settings) -> Sequence[AP]:
    return next((each.units for each in read_utterances(grid.tiers, settings) if each.prefix == prefix), ())


def awaits_review(entry: Entry) -> bool:
    return bool(entry.label) and (not entry.is_checked or _is_unsettled(entry))


def _is_unsettled(entry: Entry) -> bool:
    return not {AP_SPLIT, AP_MERGED, CONTRADICTION}.isdisjoint(agreed(entry)[0].flags)


def _sureness(entry: Entry) -> float:
    """The chance that pattern, ending and edges are all right."""
    record = entry.record
    assert record
    if _is_unsettled(entry):
        return -1
    if record.boundary_tone == UNSURE_BOUNDARY:
        return 0
    others = (record.boundary_confidence, record.phrasing_confidence)
    return (record.confidence or 0) * prod(each for each in others if each is not None)


def sitting(steps: Sequence[Step], choice: Sample | Filter) -> tuple[list[Step], str]:
    """The steps to take now, and what to say if that is none or not all."""
    waiting = sorted(steps, key=lambda step: (step.rank, step.file, step.entry.start_s))
    if isinstance(choice, Sample):
        waiting = [step for step in waiting[: choice.size] if not step.is_done]
        if not waiting:
            return [], f"The sample of {count(min(choice.size, len(steps)), 'AP')} is labelled."
    elif not waiting:
        is_all = replace(choice, by_file=False) == Filter()
        return [], "Every AP has been checked." if is_all else "No unchecked AP fits the fields that you filled in."
    more = f"{len(waiting):,} APs are waiting. These are the first {_SITTING}; start again for the next."
    return waiting[:_SITTING], more if len(waiting) > _SITTING else ""
