"""The text of a `dg-confidence` interval. Users keep these for years: add to the format, and never change it.

LHLH 0.93 LHH 0.04 L% end=0.81 edges=0.97 [halving trained-on] checked #3fa9c21b07 a person's note
? (too little pitch) #77d0e4a1c5
"""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from hashlib import blake2b

from praat_dualglob.ktobi.patterns import SYMBOLS, UNKNOWN
from praat_dualglob.textgrid.tiers import Item
from praat_dualglob.utterance import Prediction

CHECKED = "checked"  # a person accepted or changed the label or points
KEPT = "kept"  # the label was found with no record, so nobody knows whose it is

# Praat joins two labels without a space when a boundary is removed, so nothing here relies on spaces around a record.
_RECORD = re.compile(
    r"(?:(?P<pattern>[LH]+) (?P<confidence>[01]\.\d+) (?P<runner_up>[LH]+) (?P<second>[01]\.\d+)"
    r"|\? \((?P<reason>[^()]*)\))"
    r"(?: (?P<boundary_tone>[LH]+%|X%\?))?(?: end=(?P<end>[01]\.\d+))?(?: edges=(?P<edges>[01]\.\d+))?"
    r"(?: \[(?P<flags>[^\[\]]*)\])?(?P<rest>[^#]*)"
    r"#(?P<span>[0-9a-f]{4})(?P<content>[0-9a-f]{6})"
)
_STAMP = re.compile(r" ?(dg-AP|dg-syllable|dg-word|dg-phone|dg-settings):([0-9a-f]{8}|\{[^{}]*\})")
SETTINGS_STAMP = "dg-settings"


@dataclass(frozen=True, slots=True)
class Record(Prediction):
    """A prediction as the tier holds it. The digests are of what stood in `dg-pattern` and `dg-tones` at the time."""

    flags: tuple[str, ...] = ()
    status: str = ""  # CHECKED, KEPT, or empty where the label and points are the model's
    span_digest: str = ""
    content_digest: str = ""

    @property
    def symbols(self) -> list[str]:
        """The points that the tool wrote for this answer, without any turns of its boundary tone."""
        symbols = list(SYMBOLS.get(self.pattern, ()))
        return [*symbols[:-1], self.boundary_tone] if self.boundary_tone else symbols

    def __str__(self) -> str:
        if self.pattern == UNKNOWN:
            answer = f"{UNKNOWN} ({re.sub('[()]', '', self.reason)})"
        else:
            answer = f"{self.pattern} {self.confidence:.2f} {self.runner_up} {self.runner_up_confidence:.2f}"
        flags = f"[{' '.join(self.flags)}]" if self.flags else ""
        digest = f"#{self.span_digest}{self.content_digest}"
        chances = {"end": self.boundary_confidence, "edges": self.phrasing_confidence}
        sureness = [f"{name}={chance:.2f}" for name, chance in chances.items() if chance is not None]
        return " ".join(filter(None, (answer, self.boundary_tone, *sureness, flags, self.status, digest)))


def parse_records(text: str) -> tuple[list[Record], str]:
    """The records in one label (several where a person merged intervals), and whatever a person typed around them."""
    text = without_stamps(text)
    matches = list(_RECORD.finditer(text))
    note = _RECORD.sub(" ", text).strip()
    typed_checked = bool(matches) and note.lower() == CHECKED
    notes = [] if typed_checked else [note]
    records = []
    for match in matches:
        words = match["rest"].split()
        status = words.pop() if words and words[-1] in (CHECKED, KEPT) else ""
        notes += words
        records.append(
            Record(
                pattern=match["pattern"] or UNKNOWN,
                confidence=float(match["confidence"]) if match["pattern"] else None,
                runner_up=match["runner_up"] or "",
                runner_up_confidence=float(match["second"]) if match["pattern"] else None,
                boundary_tone=match["boundary_tone"] or "",
                boundary_confidence=float(match["end"]) if match["end"] else None,
                phrasing_confidence=float(match["edges"]) if match["edges"] else None,
                reason=match["reason"] or "",
                flags=tuple((match["flags"] or "").split()),
                status=CHECKED if typed_checked else status,
                span_digest=match["span"],
                content_digest=match["content"],
            )
        )
    return records, " ".join(notes).strip()


def _digest(text: str, size: int) -> str:
    return blake2b(text.encode(), digest_size=size).hexdigest()


def _spelled(items: Iterable[Item], shift_s: float = 0.0) -> str:
    if shift_s:  # Taking it off leaves float noise, which would tip a time that lay half way between two steps.
        items = [Item(round(start_s - shift_s, 9), round(end_s - shift_s, 9), text) for start_s, end_s, text in items]
    # Tenths of a millisecond: finer than a hand can drag, coarser than any program's rounding on saving.
    return "\n".join([f"{round(start_s * 1e4)} {round(end_s * 1e4)} {text}" for start_s, end_s, text in items])


def span_digest(start_s: float, end_s: float, shift_s: float = 0.0) -> str:
    """`shift_s` is how much later the times are than when the digest was written."""
    return _digest(_spelled([Item(start_s, end_s, "")], shift_s), 2)


def content_digest(label: str, points: Iterable[Item], shift_s: float = 0.0) -> str:
    return _digest(f"{label}\n{_spelled(points, shift_s)}", 3)


def tier_digest(items: Iterable[Item]) -> str:
    return _digest(_spelled(items), 4)


def read_stamps(items: Iterable[Item]) -> dict[str, str]:
    """The digests of the tiers that the tool derived, and any settings. They follow the tier's first record."""
    return {name: digest for item in items for name, digest in _STAMP.findall(item.text)}


def without_stamps(text: str) -> str:
    return _STAMP.sub("", text)


def with_stamps(items: Iterable[Item], stamps: dict[str, str]) -> tuple[Item, ...]:
    """`items` of a `dg-confidence` tier, carrying these stamps and no others."""
    bare = [item._replace(text=without_stamps(item.text)) for item in items]
    if bare and stamps:
        words = [f"{name}:{digest}" for name, digest in sorted(stamps.items())]
        bare[0] = bare[0]._replace(text=" ".join([bare[0].text, *words]).strip())
    return tuple(item for item in bare if item.text)
