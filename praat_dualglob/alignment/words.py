"""Words, syllables and phones placed in time: for a plain transcript of any length, or inside given spans."""

from bisect import bisect_right
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import accumulate, pairwise

import numpy as np
from numpy.typing import NDArray

from praat_dualglob.alignment.hearing import STEP_S, Heard
from praat_dualglob.alignment.search import GAP_PLACES, Leeway, Route, best_route
from praat_dualglob.alignment.states import SILENCE, STATES_PER_PHONE, Chain, chain_of
from praat_dualglob.compiling import Floats
from praat_dualglob.errors import DualGlobError
from praat_dualglob.ktobi.reading import WrittenWord, spoken_words
from praat_dualglob.textgrid.tiers import Item

_LEEWAY = Leeway(left_out=35.0, more_left_out=10.0, other_speech=35.0, other_frame=3.0)
_MOST_SYLLABLES_PER_S = 20
_WORST_FIT = 3.0  # a word's mean cost for each frame
_DOUBT = 20.0  # a cost beyond that which even a short word may run up by chance
_SPEECH_COST = 2.0  # of silence, in a frame of speech
_SHORTEST_PAUSE, _LEAD_IN = 5, 2  # frames
_SHORTEST_UNLABELLED, _LONGEST_BRIDGED = 10, 30  # frames

# A long sound is cut at anchors, which are found a window at a time.
_WINDOW = 2000  # frames
_WORDS_TRIED = (80, 1000)
# Other speech must cost no more than wrong words do, or scouting would run ahead in the text.
_SCOUTING = replace(_LEEWAY, more_left_out=1.0, other_frame=1.8, early_end=True)
_ANCHOR_WORDS, _ANCHOR_FRAMES, _ANCHOR_FIT = 3, 80, 1.4  # on each side of a cut
_MOST_CELLS = 150_000_000  # frames times places, a byte each


@dataclass(frozen=True)
class AlignedWord:
    """`syllables` are as written, and `phones` as pronounced. `fits` is False where the sound says something else."""

    start_s: float
    end_s: float
    text: str
    syllables: tuple[Item, ...]
    phones: tuple[Item, ...]
    fits: bool


@dataclass(frozen=True)
class Alignment:
    """`unlabelled` holds the stretches of speech that no word accounts for."""

    words: tuple[AlignedWord, ...]
    unlabelled: tuple[Item, ...]


@dataclass(frozen=True)
class _Placed:
    number: int  # in the text
    edges: list[int]  # the first frame of each phone, and the one after the last
    cost: float

    @property
    def frames(self) -> int:
        return self.edges[-1] - self.edges[0]

    @property
    def fits(self) -> bool:
        return self.cost <= _WORST_FIT * self.frames + _DOUBT


def align_text(heard: Heard, text: str, start_s: float, end_s: float) -> Alignment:
    """Align a transcript with a stretch. Words that were not said are left out, and their neighbours do not fit."""
    first, stop = heard.frames(start_s, end_s)
    costs = heard.costs[first:stop]
    words, unknown_before = _words_to_find(text, len(costs) * STEP_S)
    chains = [chain_of(word.syllables) for word in words]
    placed: list[_Placed] = []
    is_other = np.zeros(len(costs), bool)
    for (frame, word), (next_frame, next_word) in pairwise(_cuts(costs, chains)):
        piece = costs[frame:next_frame]
        affordable = _affordable(chains[word:next_word], len(piece))
        expected = [gap for gap in range(len(affordable) + 1) if word + gap in unknown_before]
        if route := best_route(piece, affordable, _LEEWAY, unknown_before=expected):
            placed += _placed_words(route, piece, first + frame, word)
            is_other[frame:next_frame] = route.is_other
    if not placed:
        raise DualGlobError(
            f"none of the transcript's words is heard from {start_s:.2f} to {end_s:.2f} s. "
            "Check that the text belongs to this sound."
        )

    said = {-1, *(each.number for each in placed), len(words)}
    aligned = []
    for each in _with_closures(placed, is_other, first):
        edges_s = [min(max(heard.time_s(edge), start_s), end_s) for edge in each.edges]
        fits = each.fits and each.number - 1 in said and each.number + 1 in said
        aligned.append(_aligned_word(words[each.number], edges_s, fits=fits))
    stretches = _stretches(is_other & (costs[:, SILENCE] > _SPEECH_COST), is_other)
    unlabelled = [Item(heard.time_s(first + begin), heard.time_s(first + end), "") for begin, end in stretches]
    return Alignment(tuple(aligned), tuple(unlabelled))


def align_inside(heard: Heard, spans: Sequence[Item]) -> list[AlignedWord | None]:
    """The syllables and phones of each span, whose edges stay as given. None if it has no text or is too short."""
    return [_align_span(heard, span) for span in spans]


def _align_span(heard: Heard, span: Item) -> AlignedWord | None:
    words = [word for word in spoken_words(span.text) if word.syllables]
    first, stop = heard.frames(span.start_s, span.end_s)
    costs = heard.costs[first:stop]
    chains = [chain_of(word.syllables) for word in words]
    if not chains or len(_affordable(chains, len(costs))) < len(chains):
        return None
    route = best_route(costs, chains)
    if route is None:
        return None
    placed = _with_closures(_placed_words(route, costs, first, 0), route.is_other, first)
    edges_s = [[heard.time_s(edge) for edge in each.edges] for each in placed]
    edges_s[0][0], edges_s[-1][-1] = span.start_s, span.end_s
    parts = [_aligned_word(words[each.number], edges_s[each.number], fits=each.fits) for each in placed]
    syllables = tuple(syllable for part in parts for syllable in part.syllables)
    phones = tuple(phone for part in parts for phone in part.phones)
    return AlignedWord(span.start_s, span.end_s, span.text, syllables, phones, all(part.fits for part in parts))


def _words_to_find(text: str, duration_s: float) -> tuple[list[WrittenWord], Collection[int]]:
    """Also the numbers of the words before which the transcript tells of unknown speech."""
    words: list[WrittenWord] = []
    unknown_before = set()
    for word in spoken_words(text):
        if word.syllables:
            words.append(word)
        else:
            unknown_before.add(len(words))
    if not words:
        raise DualGlobError("the transcript has no words to say. Write what is said, in Hangul.")
    if (count := sum(len(word.syllables) for word in words)) > _MOST_SYLLABLES_PER_S * duration_s:
        raise DualGlobError(
            f"the transcript has {count:,} syllables, far too many for {duration_s:.2f} s of sound. "
            "Check that the text belongs to this sound, and that the sound is whole."
        )
    return words, unknown_before


def _affordable(chains: Sequence[Chain], frames: int) -> Sequence[Chain]:
    """As many words as memory allows, which is all of them unless minutes have gone by with nothing recognised."""
    cells = list(accumulate(frames * (len(chain.states) + GAP_PLACES) for chain in chains))
    return chains[: bisect_right(cells, _MOST_CELLS)]


def _cuts(costs: Floats, chains: Sequence[Chain]) -> Iterator[tuple[int, int]]:
    """Frames at which a word surely starts, with its number; the two ends are included."""
    frame = word = 0
    yield frame, word
    while len(costs) - frame > 1.5 * _WINDOW and word < len(chains):
        if anchor := _last_anchor(costs[frame : frame + _WINDOW], chains, frame, word):
            frame, word = anchor.edges[0], anchor.number
            yield frame, word
        else:
            frame += _WINDOW * 3 // 4
    yield len(costs), len(chains)


def _last_anchor(costs: Floats, chains: Sequence[Chain], frame: int, word: int) -> _Placed | None:
    """The middle word of a run that fits too well for chance. Words further on are tried if the next give none."""
    for count in _WORDS_TRIED:
        route = best_route(costs, _affordable(chains[word : word + count], len(costs)), _SCOUTING)
        placed = _placed_words(route, costs, frame, word) if route else []
        for middle in range(len(placed) - _ANCHOR_WORDS, _ANCHOR_WORDS - 1, -1):
            before, after = placed[middle - _ANCHOR_WORDS : middle], placed[middle : middle + _ANCHOR_WORDS]
            if after[-1].number - before[0].number < 2 * _ANCHOR_WORDS and _is_sure(before) and _is_sure(after):
                return placed[middle]
    return None


def _is_sure(run: Sequence[_Placed]) -> bool:
    """Words picked out of other talk fit by chance, but lie far apart."""
    frames = sum(each.frames for each in run)
    is_close = run[-1].edges[-1] - run[0].edges[0] <= 2 * frames
    return is_close and frames >= _ANCHOR_FRAMES and sum(each.cost for each in run) <= _ANCHOR_FIT * frames


def _placed_words(route: Route, costs: Floats, frame: int, word: int) -> list[_Placed]:
    """`frame` and `word` are where the route begins."""
    starts = np.searchsorted(route.places, np.arange(len(route.states))).tolist()
    totals = [0, *costs[np.arange(len(costs)), route.states[route.places]].cumsum(dtype=float).tolist()]
    placed = []
    for number, (gap, next_gap) in enumerate(pairwise(route.gaps.tolist()), word):
        edges = starts[gap + GAP_PLACES : next_gap + 1 : STATES_PER_PHONE]
        if edges[0] < edges[-1]:
            placed.append(_Placed(number, [frame + edge for edge in edges], totals[edges[-1]] - totals[edges[0]]))
    return placed


def _with_closures(placed: Sequence[_Placed], is_other: NDArray[np.bool_], first: int) -> list[_Placed]:
    """A word begins with a silent closure: the end of a pause, or all of a short one. `is_other` starts at `first`."""
    widened = []
    free = first
    for word in placed:
        start = word.edges[0] - _LEAD_IN if word.edges[0] - _LEAD_IN - free >= _SHORTEST_PAUSE else free
        is_silent = not is_other[start - first : word.edges[0] - first].any()
        widened.append(replace(word, edges=[start, *word.edges[1:]]) if is_silent and start < word.edges[0] else word)
        free = word.edges[-1]
    return widened


def _aligned_word(word: WrittenWord, edges_s: Sequence[float], *, fits: bool) -> AlignedWord:
    chain = chain_of(word.syllables)
    phones = [Item(*span_s, jamo) for span_s, jamo in zip(pairwise(edges_s), chain.phones, strict=True) if jamo]
    syllable_edges_s = [*(edges_s[phone] for phone in chain.first_phones), edges_s[-1]]
    syllables = [Item(*span_s, text) for span_s, text in zip(pairwise(syllable_edges_s), word.syllables, strict=True)]
    return AlignedWord(edges_s[0], edges_s[-1], word.text, tuple(syllables), tuple(phones), fits)


def _stretches(is_speech: NDArray[np.bool_], is_other: NDArray[np.bool_]) -> Iterator[tuple[int, int]]:
    """Runs of frames that are speech, bridged over short silences but not over words."""
    frames = np.flatnonzero(is_speech)
    if len(frames) < _SHORTEST_UNLABELLED:
        return
    words_so_far = np.cumsum(~is_other)[frames]
    breaks = np.flatnonzero((np.diff(frames) > _LONGEST_BRIDGED) | (np.diff(words_so_far) > 0)) + 1
    for run in np.split(frames, breaks):
        if len(run) >= _SHORTEST_UNLABELLED:
            yield int(run[0]), int(run[-1]) + 1
