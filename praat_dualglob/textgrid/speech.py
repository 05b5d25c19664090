"""Telling speech from silence in a tier, and finding the intervals that lie in a stretch of time."""

import re
from bisect import bisect_left
from collections.abc import Iterable

from praat_dualglob.textgrid.tiers import Item

UNKNOWN_WORD = re.compile(r"<unk>|\[unk\]", re.IGNORECASE)
_NOISE = "sil|sp|spn|pau|pause|silence|silent|noise|laugh|laughter|breath|cough|묵음"
_SILENCE = re.compile(
    rf"[\[(_]?(?:{_NOISE})[\])_]?|[\[(](?:웃음|기침|잡음|휴지)[\])]|<.*>|\{{.*\}}|[\W_]*", re.IGNORECASE
)
_SHORTEST_S = 1e-6


def is_silence(label: str) -> bool:
    """Pauses, noises and bare punctuation, as aligners and people write them. An unknown word is speech."""
    return bool(_SILENCE.fullmatch(label)) and not UNKNOWN_WORD.fullmatch(label)


class Spoken:
    """The intervals of a tier that hold speech."""

    def __init__(self, items: Iterable[Item]) -> None:
        self.items = [item for item in items if item.end_s - item.start_s > _SHORTEST_S and not is_silence(item.text)]
        self._middles_s = [(item.start_s + item.end_s) / 2 for item in self.items]

    def within(self, span: Item) -> list[Item]:
        """Those whose middle lies in `span`, so that edges a little off do no harm."""
        return self.items[bisect_left(self._middles_s, span.start_s) : bisect_left(self._middles_s, span.end_s)]
