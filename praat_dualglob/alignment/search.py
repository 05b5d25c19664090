"""The cheapest way through a row of words (Viterbi), which may pause, leave words out, and pass over other speech."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import chain
from math import inf

import numpy as np
from numpy.typing import NDArray

from praat_dualglob.alignment.states import SILENCE, Chain
from praat_dualglob.compiling import Floats, Integers, kernel

GAP_PLACES = 2  # before, between and after the words: a pause, then other speech

_PAUSE_COST = 4.0
_HURRY_COST = 10.0  # of missing out one state, as fast speech does
_OTHER_PAUSE_COST = 0.2  # for each silent frame within other speech

# How the path came to a place, and to the gap before a word.
_STAYED, _STEPPED, _HURRIED, _ENTERED = range(4)
_FROM_WORD, _FROM_PAUSE, _FROM_OTHER = range(3)
_LEFT_OUT, _MORE_LEFT_OUT = 4, 8  # flags: the word before is best left out; if it is, so is the one before that


@dataclass(frozen=True)
class Leeway:
    """The costs of departing from the text. By default there is no way to."""

    left_out: float = inf  # for a word
    more_left_out: float = inf  # for each word that follows it
    other_speech: float = inf  # for each stretch
    other_frame: float = inf
    early_end: bool = False


@dataclass(frozen=True, eq=False)
class Route:
    """Places run through a gap, the first word's states, a gap, and so on. `gaps` holds each gap's first place."""

    places: Integers  # for each frame
    states: Integers  # for each place
    gaps: Integers

    @property
    def is_other(self) -> NDArray[np.bool_]:
        """For each frame, whether it was passed over as other speech."""
        others = np.zeros(len(self.states), bool)
        others[self.gaps + 1] = True
        return others[self.places]


def best_route(
    costs: Floats, chains: Sequence[Chain], leeway: Leeway = Leeway(), *, unknown_before: Sequence[int] = ()
) -> Route | None:
    """None if there are too few frames. Other speech is expected before the words numbered in `unknown_before`."""
    gap = (SILENCE,) * GAP_PLACES
    states = np.array([*chain.from_iterable(gap + word.states for word in chains), *gap])
    gaps = np.cumsum([0, *(GAP_PLACES + len(word.states) for word in chains)])
    other_speech = np.full(len(gaps), leeway.other_speech, np.float32)
    other_speech[list(unknown_before)] = _PAUSE_COST
    places = np.empty(len(costs), np.int64)
    moves, arrivals = (np.empty((len(costs), len(row)), np.uint8) for row in (states, gaps))
    settings = (leeway.left_out, leeway.more_left_out, leeway.other_frame)
    totals, at_gap = np.full((2, len(states)), inf, np.float32), np.zeros(len(gaps), np.float32)
    _search(costs, states.astype(np.uint8), gaps, other_speech, *settings, *totals, at_gap, moves, arrivals)
    last_gap = int(at_gap.argmin()) if leeway.early_end else len(chains)
    if at_gap[last_gap] == inf or not len(costs):
        return None
    _trace(gaps, last_gap, moves, arrivals, places)
    return Route(places, states, gaps)


@kernel
def _search(
    costs: Floats,
    states: NDArray[np.uint8],
    gaps: Integers,
    other_speech: Floats,
    left_out: float,
    more_left_out: float,
    other_frame: float,
    totals: Floats,
    updated: Floats,
    at_gap: Floats,
    moves: NDArray[np.uint8],
    arrivals: NDArray[np.uint8],
) -> None:
    """Fill in `moves`, `arrivals`, and the cost of the best route that ends `at_gap`."""
    for gap in range(1, len(gaps)):
        at_gap[gap] = at_gap[gap - 1] + (more_left_out if gap > 1 else left_out)
    hurry = np.float32(_HURRY_COST)
    for frame in range(len(costs)):
        row, moved = costs[frame], moves[frame]
        for place in range(len(states) - 2):  # Free of branches; the places around gaps are put right below.
            stay, step, jump = totals[place + 2], totals[place + 1], totals[place] + hurry
            nearer = min(stay, step)
            updated[place + 2] = min(nearer, jump)
            moved[place + 2] = max(np.uint8(step < stay), np.uint8(_HURRIED) * np.uint8(jump < nearer))
        for gap in range(len(gaps)):
            pause = gaps[gap]
            for offset in range(GAP_PLACES + (gap + 1 < len(gaps))):
                entry = at_gap[gap] + (_PAUSE_COST if offset == 0 else other_speech[gap] if offset == 1 else 0.0)
                stay = totals[pause + offset]
                updated[pause + offset] = min(stay, entry)
                moved[pause + offset] = _ENTERED if entry < stay else _STAYED
            if gap + 1 < len(gaps):
                second = pause + GAP_PLACES + 1
                updated[second] = min(totals[second], totals[second - 1])
                moved[second] = _STEPPED if totals[second - 1] < totals[second] else _STAYED
        for place in range(len(states)):
            totals[place] = updated[place] + row[states[place]]
        other = min(other_frame, row[SILENCE] + _OTHER_PAUSE_COST)
        skipping = inf
        for gap in range(len(gaps)):
            pause = gaps[gap]
            totals[pause + 1] = updated[pause + 1] + other
            best, arrival = totals[pause], _FROM_PAUSE
            if totals[pause + 1] < best:
                best, arrival = totals[pause + 1], _FROM_OTHER
            if gap and totals[pause - 1] < best:
                best, arrival = totals[pause - 1], _FROM_WORD
            if gap:
                arrival += _MORE_LEFT_OUT * (skipping + more_left_out < at_gap[gap - 1] + left_out)
                skipping = min(skipping + more_left_out, at_gap[gap - 1] + left_out)
            if skipping < best:
                best, arrival = skipping, arrival + _LEFT_OUT
            at_gap[gap], arrivals[frame, gap] = best, arrival


@kernel
def _trace(gaps: Integers, gap: int, moves: NDArray[np.uint8], arrivals: NDArray[np.uint8], places: Integers) -> None:
    place, move = 0, _ENTERED
    for frame in range(len(places) - 1, -1, -1):
        if move == _ENTERED:
            while arrivals[frame, gap] & _LEFT_OUT:
                while arrivals[frame, gap] & _MORE_LEFT_OUT:
                    gap -= 1
                gap -= 1
            arrival = int(arrivals[frame, gap]) % _LEFT_OUT
            place = gaps[gap] + arrival - _FROM_PAUSE
            if arrival == _FROM_WORD:
                gap -= 1
        else:
            place -= move
        places[frame] = place
        move = int(moves[frame, place])
