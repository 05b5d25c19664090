"""Telling speech from silence in a tier, and finding the intervals that lie in a stretch of time."""

import re
from bisect import bisect_left
from collections.abc import Iterable
from functools import lru_cache

from praat_dualglob.ktobi.reading import UNKNOWN_SPEECH, without_marks
from praat_dualglob.textgrid.tiers import Item

UNKNOWN_WORD = re.compile(r"<unk>|\[unk\]", re.IGNORECASE)
_NOISE = "sil|sp|spn|pau|pause|silence|silent|noise|laugh|laughter|breath|cough|묵음"
_SILENCE = re.compile(rf"[\[(_]?(?:{_NOISE})[\])_]?|[\W_]*", re.IGNORECASE)
_SHORTEST_S = 1e-6


@lru_cache(maxsize=16384)
def said(label: str) -> str:
    """A label less its transcriber's marks. Empty for a pause, a noise, bare punctuation, or someone else's speech."""
    if UNKNOWN_WORD.fullmatch(label):
        return label
    text = without_marks(label)
    if text != label:
        text = " ".join(text.replace(UNKNOWN_SPEECH, " ").split())
    return "" if _SILENCE.fullmatch(text) else text


def is_silence(label: str) -> bool:
    return not said(label)


class Spoken:
    """The intervals of a tier that hold speech, each with what was said."""

    def __init__(self, items: Iterable[Item]) -> None:
        self.items = [
            item if text == item.text else item._replace(text=text)
            for item in items
            if item.end_s - item.start_s > _SHORTEST_S and (text := said(item.text))
        ]
        self._middles_s = [(item.start_s + item.end_s) / 2 for item in self.items]

    def within(self, span: Item) -> list[Item]:
        """Those whose middle lies in `span`, so that edges a little off do no harm."""
        return self.items[bisect_left(self._middles_s, span.start_s) : bisect_left(self._middles_s, span.end_s)]
