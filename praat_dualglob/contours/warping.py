"""The default input: pitch in semitones on a time axis that gives each syllable its own share."""

import math
from functools import lru_cache
from itertools import accumulate

import numpy as np

from praat_dualglob.compiling import Doubles, Floats, Integers, kernel, subroutine
from praat_dualglob.contours.cleaning import CleanPitch, inside
from praat_dualglob.contours.means import LOUDNESS, PITCH, TRUST, integral_of, mean_between, melody_rows
from praat_dualglob.utterance import SpeakerRange, Utterance

CHANNELS = 20
_SPEECH = LOUDNESS + 1  # a further row of the integral
_CONTEXT_S = 0.3
_CONTEXT_SHARE = 5 / 48  # of the frames, on each side
_LAST_SHARE = 1.7  # the last syllable may hold three tones
_AROUND_S = 1.5
_LONGEST_PAUSE_S = 0.5
_USUAL_SYLLABLE_S = 0.16


def warped_contours(utterance: Utterance, clean: CleanPitch, voice: SpeakerRange, frames: int) -> Floats:
    """(APs, channels, frames). A model's weights depend on every number here."""
    track, phrases = utterance.track, [clean.spoken(ap) for ap in utterance.aps]
    integral = integral_of(np.array([*melody_rows(track, clean, voice.median_st), inside(track, phrases)]))
    knots_s: list[float] = []
    for phrase in phrases:
        starts_s = [syllable.start_s for syllable in phrase.syllables[1:]]
        knots_s += [phrase.start_s - _CONTEXT_S, phrase.start_s, *starts_s, phrase.end_s, phrase.end_s + _CONTEXT_S]
    # The log duration of each syllable against the speaker's rate, which a few syllables do not yet show.
    durations_s = np.array([each.end_s - each.start_s for phrase in phrases for each in phrase.syllables])
    stretch = np.log(np.minimum(np.maximum(durations_s, 0.02), 1) / _USUAL_SYLLABLE_S)
    stretch -= stretch.sum() / (len(stretch) + 4)
    counts = [len(phrase.syllables) for phrase in phrases]
    values = np.empty((len(phrases), CHANNELS, frames), np.float32)
    _warp(
        integral,
        float(track.step_s),
        np.array(knots_s, float) - track.start_s,
        np.array(list(accumulate(counts, initial=0))),
        np.array([_positions(count, frames) for count in counts]),
        stretch,
        np.array([math.inf, *utterance.pauses_s(phrases)]),
        float(voice.span_st),
        float(voice.voiced_frames * track.step_s),
        values,
    )
    return values


@lru_cache(maxsize=256)
def _positions(count: int, frames: int) -> Doubles:
    """The edges and middles of the frames by turns, in syllables from the AP's start. The context counts as one."""
    context, middle = round(frames * _CONTEXT_SHARE), max(count - 4, 0)
    shares = [1.0] * (count - 1) + [_LAST_SHARE]
    shares[2 : 2 + middle] = [max(middle, 1) ** -0.5] * middle
    scale = (frames - 2 * context) / sum(shares)
    knots = list(accumulate([0, context, *(share * scale for share in shares), context]))
    return np.interp(np.arange(2 * frames + 1) / 2, knots, np.arange(-1, count + 2))


@kernel
def _warp(
    integral: Doubles,
    step_s: float,
    knots_s: Doubles,
    firsts: Integers,
    positions: Doubles,
    stretch: Doubles,
    pauses_s: Doubles,
    span_st: float,
    voiced_s: float,
    values: Floats,
) -> None:
    """An AP's syllables begin at one of `firsts`. It has three more knots than syllables, and a pause on each side."""

    def level_st(ap: int, reach_s: float) -> float:
        start_s, end_s = knots_s[firsts[ap] + 3 * ap + 1] - reach_s, knots_s[firsts[ap + 1] + 3 * ap + 1] + reach_s
        return _pitch_between(integral, start_s, end_s, step_s)

    for ap in range(len(values)):
        first, count = firsts[ap], firsts[ap + 1] - firsts[ap]
        own_st, around_st = level_st(ap, 0.0), level_st(ap, _AROUND_S)
        of_phrase = (
            math.sqrt(min(max(pauses_s[ap] / _LONGEST_PAUSE_S, 0.0), 1.0)),
            math.sqrt(min(max(pauses_s[ap + 1] / _LONGEST_PAUSE_S, 0.0), 1.0)),
            (own_st - level_st(max(ap - 1, 0), 0.0)) / 4,
            (level_st(min(ap + 1, len(values) - 1), 0.0) - own_st) / 4,
            (min(count, 8) - 4) / 2,
            min(span_st, 20.0) / 5 - 2,
            min(voiced_s / 4, 1.0),  # how well the range is known
        )
        end_s = knots_s[first + 3 * ap]
        for frame in range(values.shape[2]):
            start_s, end_s = end_s, _time_s(knots_s, first + 3 * ap, count, positions[ap, 2 * frame + 2])
            end_s += 1e-6 * (frame + 1)  # which keeps the frames of a syllable without duration apart
            position = positions[ap, 2 * frame + 1]
            is_within = 0 <= position < count
            syllable = int(position) if is_within else -1
            pitch_st = _pitch_between(integral, start_s, end_s, step_s)
            channels = (
                2.5 * pitch_st / max(span_st, 5.0),
                (pitch_st - own_st) / 2,
                (pitch_st - around_st) / 4,
                mean_between(integral, TRUST, start_s, end_s, step_s),
                mean_between(integral, LOUDNESS, start_s, end_s, step_s) / 15,
                1.0 * is_within,
                1.0 * (syllable == 0),
                1.0 * (syllable == 1),
                1.0 * (is_within and syllable == count - 2),
                1.0 * (syllable == count - 1),
                2 * (position - syllable) - 1 if is_within else 0.0,
                stretch[first + syllable] if is_within else 0.0,
                mean_between(integral, _SPEECH, start_s, end_s, step_s),
            )
            for channel in range(len(channels)):
                values[ap, channel, frame] = channels[channel]
            for channel in range(len(of_phrase)):
                values[ap, len(channels) + channel, frame] = of_phrase[channel]


@subroutine
def _pitch_between(integral: Doubles, start_s: float, end_s: float, step_s: float) -> float:
    return mean_between(integral, PITCH, start_s, end_s, step_s) / mean_between(integral, TRUST, start_s, end_s, step_s)


@subroutine
def _time_s(knots_s: Doubles, first: int, count: int, position: float) -> float:
    knot = min(int(position + 1), count + 1)
    return knots_s[first + knot] + (position + 1 - knot) * (knots_s[first + knot + 1] - knots_s[first + knot])
