"""Known contours on a real voice, by Praat's overlap-add resynthesis."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import pairwise
from random import Random

import numpy as np
from numpy.typing import NDArray
from parselmouth import Sound
from parselmouth.praat import call

from praat_dualglob.contours.cleaning import clean_pitch, to_hertz
from praat_dualglob.ktobi.hangul import expected_first_tone
from praat_dualglob.phrasing.utterances import join_words
from praat_dualglob.simulation.melody import smooth
from praat_dualglob.simulation.script import pick
from praat_dualglob.simulation.textbook import (
    Phrase,
    Span,
    Style,
    Target,
    draw_pattern,
    line_through,
    targets_of,
    usual_pattern,
)
from praat_dualglob.textgrid.tiers import Item
from praat_dualglob.utterance import AP, Label, Utterance

_STEP_S = 0.005
_SMOOTHING_S = 0.008
_LOWEST_HZ = 55  # Praat resynthesises nothing under 50 Hz.
_LONGEST_PERIOD_S = 0.02
_LEAST_VOICE_S = 0.035  # to show a tone
_VOICE_PER_LETTER_S = 0.055  # of a boundary tone
_LEAST_CHANGE_ST = 2.0
# The rare tones weigh much, since few syllables are long enough for them.
_BOUNDARY_TONES = {"L%": 5, "H%": 4, "LH%": 4, "HL%": 4, "LHL%": 4, "HLH%": 3, "HLHL%": 4, "LHLH%": 4, "LHLHL%": 8}

Floats = NDArray[np.float64]


@dataclass(frozen=True)
class Resynthesis:
    """An AP has no label where its voice cannot show one. `targets` has a list for each AP of a textbook contour."""

    sound: Sound
    aps: tuple[AP, ...]
    targets: Sequence[Sequence[Target]] = ()


class Voice:
    """A recording, analysed once for any number of contours. `utterance` has its pitch track and words or APs."""

    def __init__(self, sound: Sound, utterance: Utterance) -> None:
        track = utterance.track
        pitch_st = clean_pitch(track, utterance.units).pitch_st
        is_voiced = np.isfinite(pitch_st)
        low_st, self._middle_st, high_st = np.percentile(pitch_st[is_voiced], [15, 50, 85])
        self._times_s = np.arange(0, sound.xmax, _STEP_S)
        self._own_st = np.interp(self._times_s, track.times_s[is_voiced], pitch_st[is_voiced]) - self._middle_st
        floor_hz, ceiling_hz = to_hertz([low_st - 8, high_st + 10]).tolist()
        self._manipulation = call(sound, "To Manipulation", 0.01, floor_hz, ceiling_hz)
        self._pulses_s = call(call(self._manipulation, "Extract pulses"), "To Matrix").values[0]

    def by_the_book(self, aps: Sequence[AP], random: Random, style: Style, *, defiant_share: float = 0) -> Resynthesis:
        """Any pattern on each AP, and any boundary tone where it has one now. Some first tones defy the onset."""
        labels = []
        for ap in aps:
            tone = self._draw_boundary_tone(ap, random)
            starts_high = (expected_first_tone(ap.text) == "H") != (random.random() < defiant_share)
            pattern = draw_pattern(random, len(ap.syllables), starts_high=starts_high, boundary_tone=tone)
            labels.append(Label(pattern, tone))
        return self._with_labels(aps, labels, random, style)

    def as_usual(self, aps: Sequence[AP], random: Random, style: Style) -> Resynthesis:
        """Each AP with all the tones that it has room for, and the first tone of its onset."""
        labels = []
        for ap in aps:
            tone, starts_high = self._draw_boundary_tone(ap, random), expected_first_tone(ap.text) == "H"
            pattern = usual_pattern(random, len(ap.syllables), starts_high=starts_high, boundary_tone=tone)
            labels.append(Label(pattern, tone))
        return self._with_labels(aps, labels, random, style)

    def _draw_boundary_tone(self, ap: AP, random: Random) -> str:
        """One that the last syllable has time for, or none inside an IP."""
        if not ap.boundary_tone:
            return ""
        start_s, end_s = self._voice_s(ap.syllables[-1])
        letters = max((end_s - start_s) // _VOICE_PER_LETTER_S, 1)
        return pick(random, {tone: weight for tone, weight in _BOUNDARY_TONES.items() if len(tone) - 1 <= letters})

    def _with_labels(self, aps: Sequence[AP], labels: Sequence[Label], random: Random, style: Style) -> Resynthesis:
        phrases, labelled = [], []
        for ap, label in zip(aps, labels, strict=True):
            voices_s = [self._voice_s(syllable) for syllable in ap.syllables]
            phrases.append(Phrase(voices_s, label.pattern, label.ending or ""))
            is_audible = all(end_s - start_s >= _LEAST_VOICE_S for start_s, end_s in (*voices_s[:2], *voices_s[-2:]))
            labelled.append(replace(ap, label=label if is_audible else None))
        targets = targets_of(random, style, phrases)
        return Resynthesis(self._singing(line_through(targets, self._times_s)), tuple(labelled), targets)

    def monotone(self, height_st: float = 0) -> Sound:
        return self._singing(np.full(len(self._times_s), height_st))

    def joined(self, aps: Sequence[AP], random: Random) -> Resynthesis | None:
        """Two neighbours become one AP, as after a wh-word: a straight line replaces the rise and fall between them.

        The rest keeps its own pitch. The result is None if no two APs of an IP have such a movement to lose.
        """
        pairs = [at for at, (one, other) in enumerate(pairwise(aps)) if can_join(one, other)]
        for at in random.sample(pairs, len(pairs)):
            both = join_words(aps[at : at + 2])
            peak = 1 if len(aps[at].syllables) > 2 or random.random() < 0.6 else 0
            ends_s = [sum(self._voice_s(both.syllables[number])) / 2 for number in (peak, -2)]
            is_between = (ends_s[0] < self._times_s) & (self._times_s < ends_s[1])
            line_st = np.interp(self._times_s, ends_s, np.interp(ends_s, self._times_s, self._own_st))
            melody_st = np.where(is_between, line_st, self._own_st)
            if np.ptp(melody_st - self._own_st) >= _LEAST_CHANGE_ST:
                return Resynthesis(self._singing(melody_st), (*aps[:at], both, *aps[at + 2 :]))
        return None

    def _voice_s(self, syllable: Item) -> Span:
        """Its longest run of glottal pulses, since resynthesis can only move pitch that is there."""
        pulses_s = self._pulses_s[slice(*np.searchsorted(self._pulses_s, [syllable.start_s, syllable.end_s]))]
        if not len(pulses_s):
            return syllable.end_s, syllable.end_s
        run_s = max(np.split(pulses_s, np.flatnonzero(np.diff(pulses_s) > _LONGEST_PERIOD_S) + 1), key=len)
        return float(run_s[0]), float(run_s[-1])

    def _singing(self, melody_st: Floats) -> Sound:
        f0_hz = to_hertz(self._middle_st + smooth(melody_st, _SMOOTHING_S / _STEP_S)).clip(_LOWEST_HZ)
        # By way of a matrix, since adding the points one by one takes longer than the resynthesis.
        matrix = call(Sound(f0_hz, 1 / _STEP_S, -_STEP_S / 2), "Down to Matrix")
        call([call(call(matrix, "To Pitch"), "Down to PitchTier"), self._manipulation], "Replace pitch tier")
        return call(self._manipulation, "Get resynthesis (overlap-add)")


def can_join(one: AP, other: AP) -> bool:
    is_inside_ip = one.pattern.endswith("H") and not one.boundary_tone and other.start_s - one.end_s < 0.03
    return is_inside_ip and min(len(one.syllables), len(other.syllables)) > 1
