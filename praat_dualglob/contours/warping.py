"""The default input: pitch in semitones on a time axis that gives each syllable its own share."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from praat_dualglob.contours.cleaning import CleanPitch, inside
from praat_dualglob.pitch.track import PitchTrack
from praat_dualglob.utterance import AP, SpeakerRange, Utterance

_CONTEXT_S = 0.3
_CONTEXT_SHARE = 5 / 48  # of the frames, on each side
_LAST_SHARE = 1.7  # the last syllable may hold three tones
_LONGEST_BRIDGE_S = 0.25
_OWN_AND_AROUND_S = np.array([[[0, 0]], [[-1.5, 1.5]]])  # added to an AP's start and end
_LONGEST_PAUSE_S = 0.5
_USUAL_SYLLABLE_S = 0.16

Floats = NDArray[np.float64]


def warped_contours(utterance: Utterance, clean: CleanPitch, voice: SpeakerRange, frames: int) -> NDArray[np.float32]:
    """(APs, channels, frames). A model's weights depend on every number here."""
    track, phrases = utterance.track, [clean.spoken(ap) for ap in utterance.aps]
    edges_s, position = _time_axis(phrases, frames)
    spans_s = np.array([(phrase.start_s, phrase.end_s) for phrase in phrases])
    filled_st = bridged(clean.pitch_st, track.step_s, voice.median_st) - voice.median_st
    trust = clean.weight + 0.02  # so that a stretch without pitch takes the bridge's height
    integral = Integral(
        track, np.array([filled_st * trust, trust, clean.loudness_db.clip(-40), inside(track, phrases)])
    )
    weighted, trusted, loudness_db, speech = integral.means(edges_s)
    pitch_st = weighted / trusted
    weighted, total, _, _ = integral.means(spans_s + _OWN_AND_AROUND_S)
    level_st, around_st = weighted / total

    # At each boundary between APs, and at the two ends.
    steps_st, pauses = np.zeros((len(phrases) + 1, 1)), np.ones((len(phrases) + 1, 1))
    steps_st[1:-1] = level_st[1:] - level_st[:-1]
    pauses[1:, 0] = (np.array(utterance.pauses_s(phrases)) / _LONGEST_PAUSE_S).clip(0, 1) ** 0.5
    counts = np.array([[len(phrase.syllables)] for phrase in phrases])
    syllable = np.floor(position)
    within = syllable >= 0
    channels = (
        2.5 * pitch_st / max(voice.span_st, 5.0),
        (pitch_st - level_st) / 2,
        (pitch_st - around_st) / 4,
        trusted,
        loudness_db / 15,
        within,
        syllable == 0,
        syllable == 1,
        within & (syllable == counts - 2),
        syllable == counts - 1,
        within * (2 * (position - syllable) - 1),
        within * _lengthening(phrases, syllable, counts),
        speech,
        pauses[:-1],
        pauses[1:],
        steps_st[:-1] / 4,
        steps_st[1:] / 4,
        (counts.clip(max=8) - 4) / 2,
        np.array(min(voice.span_st, 20) / 5 - 2),
        np.array(min(voice.voiced_frames * track.step_s / 4, 1)),  # how well the range is known
    )
    values = np.empty((len(phrases), len(channels), frames), np.float32)
    for number, channel in enumerate(channels):
        values[:, number] = channel
    return values


class Integral:
    """Means of rows of a track's values over any stretches of time. Beyond the track the first and last values hold."""

    def __init__(self, track: PitchTrack, values: Floats) -> None:
        self.track, self.values, self.sums = track, values, values.cumsum(1) - values

    def means(self, edges_s: Floats) -> Floats:
        edges = (edges_s - self.track.start_s) / self.track.step_s + 0.5
        frame = edges.astype(np.intp).clip(0, self.values.shape[1] - 1)
        sums = self.sums.take(frame, 1) + (edges - frame) * self.values.take(frame, 1)
        return (sums[..., 1:] - sums[..., :-1]) / (edges[..., 1:] - edges[..., :-1])


def _time_axis(phrases: Sequence[AP], frames: int) -> tuple[Floats, Floats]:
    """The times between frames, and each frame's position in syllables from the AP's start (-1 in the context)."""
    context = round(frames * _CONTEXT_SHARE)
    knots, times_s, positions = [], [], []
    for row, phrase in enumerate(phrases):
        count = len(phrase.syllables)
        middle = max(count - 4, 0)
        shares = [1.0] * (count - 1) + [_LAST_SHARE]
        shares[2 : 2 + middle] = [max(middle, 1) ** -0.5] * middle
        scale = (frames - 2 * context) / sum(shares)
        knot = row * (frames + 1.0)
        knots += [knot, knot := knot + context, *[knot := knot + share * scale for share in shares], knot + context]
        starts_s = [syllable.start_s for syllable in phrase.syllables[1:]]
        times_s += [phrase.start_s - _CONTEXT_S, phrase.start_s, *starts_s, phrase.end_s, phrase.end_s + _CONTEXT_S]
        positions += [-1, *range(count + 1), count + 1]
    edges = np.arange(len(phrases) * (frames + 1.0)).reshape(len(phrases), frames + 1)
    position = np.interp(edges[:, 1:] - 0.5, knots, positions)
    position[:, :context] = position[:, -context:] = -1
    # The nudge keeps the frames of a syllable without duration apart.
    return np.interp(edges, knots, times_s) + 1e-6 * np.arange(frames + 1), position


def _lengthening(phrases: Sequence[AP], syllable: Floats, counts: NDArray[np.int64]) -> Floats:
    """The log duration of each frame's syllable against the speaker's rate, which a few syllables do not yet show."""
    durations_s = np.array([s.end_s - s.start_s for phrase in phrases for s in phrase.syllables])
    stretch = np.log(durations_s.clip(0.02, 1) / _USUAL_SYLLABLE_S)
    stretch -= stretch.sum() / (len(stretch) + 4)
    return stretch[counts.cumsum(0) - counts + syllable.astype(np.intp).clip(0)]


def bridged(pitch_st: Floats, step_s: float, fallback_st: float) -> Floats:
    """Fill a short gap with a straight line. Across a long one, such as a pause, each side holds its height."""
    voiced = np.flatnonzero(np.isfinite(pitch_st))
    if not len(voiced):
        return np.full(len(pitch_st), fallback_st)
    before = np.flatnonzero((voiced[1:] - voiced[:-1]) * step_s > _LONGEST_BRIDGE_S)
    middles = (voiced[before] + voiced[before + 1]) / 2
    knots = np.concatenate([voiced, middles - 0.25, middles + 0.25], dtype=np.float64)
    heights_st = pitch_st[np.concatenate([voiced, voiced[before], voiced[before + 1]])]
    order = knots.argsort(kind="stable")
    return np.interp(np.arange(len(pitch_st)), knots[order], heights_st[order])
