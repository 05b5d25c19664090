"""One speaker's pitch and phrases in, the model's answers out."""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from praat_dualglob.annotation.answer import Answer
from praat_dualglob.contours.cleaning import CleanPitch, clean_pitch
from praat_dualglob.contours.inputs import make_contours
from praat_dualglob.contours.ranges import histogram_of, speaker_range
from praat_dualglob.ktobi.hangul import expected_first_tone
from praat_dualglob.ktobi.patterns import ENDINGS, PATTERNS, UNSURE_BOUNDARY, final_letter
from praat_dualglob.ktobi.units import Phrase
from praat_dualglob.model.classifier import Model, features_of, one_thread, pattern_probabilities, softmax
from praat_dualglob.pitch.track import PitchTrack
from praat_dualglob.tones import place_tones

ONSET_MISMATCH = "onset-mismatch"
HALVING = "halving"
LOST_SYLLABLES = "lost-syllables"
LOST_ENDING = "lost-ending"
CUT_SHORT = "cut-short"
SHORT_FILE = "short-file"

_LEAST_PITCH_S = 0.04
_LEAST_RANGE_S = 1.0  # of pitch, to know a speaker's range
_LEAST_ENDING_S = 0.03  # of pitch in the last syllable
_LONGEST_UNTRACKED_S = 0.1  # of loud sound after an AP's last pitch, which would be time enough for a rise
_LOUD_DB = (15, 30)  # at most this far below the top of the last syllable, and of the AP
_BEST_GUESS = 2 / 3  # the most that an ending gets when it has no pitch
_IP_PAUSE_S = 0.15
_DOUBTFUL_ONSET = 0.1  # what pitch alone gives the first tone that the spelling predicts


def label_phrases(
    track: PitchTrack,
    phrases: Sequence[Phrase],
    model: Model,
    *,
    pooled: NDArray[np.integer] | None = None,
    use_text: bool = True,
) -> list[Answer]:
    """`phrases` are all of one speaker's in the recording, in order. `pooled` is a histogram over several files."""
    if not phrases:
        return []
    clean = clean_pitch(track, phrases)
    voice = speaker_range(histogram_of(clean.pitch_st) if pooled is None else pooled)
    contours = make_contours(track, clean, phrases, voice, model.recipe.contour)
    with one_thread():
        features = features_of(model.encoder, contours, model.recipe)
    expected = [expected_first_tone(phrase.text) for phrase in phrases]
    by_pitch = chances = pattern_probabilities(model, features, contours.syllables).tolist()
    if use_text:
        chances = pattern_probabilities(model, features, contours.syllables, expected).tolist()
    endings = softmax(model.ending_head.scores(features)).tolist()
    pauses_s = [following.start_s - phrase.end_s for phrase, following in pairwise(phrases)] + [np.inf]
    shared = (SHORT_FILE,) if voice.voiced_frames * track.step_s < _LEAST_RANGE_S else ()

    has_pitch, repaired = (clean.weight != 0).tobytes(), clean.repaired.tobytes()  # which are quicker to slice

    answers = []
    for row, phrase in enumerate(phrases):
        ip_final = phrase.ip_final
        if ip_final is None:
            ip_final = pauses_s[row] >= _IP_PAUSE_S or endings[row][0] < 0.5
        spoken = clean.spoken(phrase)
        voiced_s = [has_pitch[track.frames(s.start_s, s.end_s)].count(1) * track.step_s for s in spoken.syllables]
        flags = (*phrase.flags, *shared)
        if sum(voiced_s) < _LEAST_PITCH_S or 2 * voiced_s.count(0) > len(voiced_s):
            answers.append(Answer(phrase, (), ip_final, "", (), flags, "too little pitch"))
            continue
        pattern = _likeliest(chances[row])
        boundary_tone = _boundary_tone(pattern, endings[row]) if ip_final else ""
        if 0 in voiced_s:
            flags += (LOST_SYLLABLES,)
        # A fall may have ended in a rise that was not tracked; a rise that was tracked is there in any case.
        if voiced_s[-1] < _LEAST_ENDING_S or (boundary_tone.endswith("L%") and _ends_untracked(track, clean, spoken)):
            flags += (LOST_ENDING,)
            chances[row] = _unsure_of_ending(chances[row])
            pattern, boundary_tone = _likeliest(chances[row]), UNSURE_BOUNDARY if ip_final else ""
        if spoken is not phrase:
            flags += (CUT_SHORT,)
        if 1 in repaired[track.frames(spoken.start_s, spoken.end_s)]:
            flags += (HALVING,)
        # The single tone of a one-syllable AP is its final one, of which the onset says little.
        if expected[row] and len(pattern) > 1 and _defies_onset(pattern, by_pitch[row], expected[row]):
            flags += (ONSET_MISMATCH,)
        tones = place_tones(track, phrase, pattern, boundary_tone, clean=clean)
        answers.append(Answer(phrase, tuple(chances[row]), ip_final, boundary_tone, tones, flags))
    return answers


def _likeliest(chances: list[float]) -> str:
    return PATTERNS[chances.index(max(chances))]


def _ends_untracked(track: PitchTrack, clean: CleanPitch, phrase: Phrase) -> bool:
    """The last syllable, which has some pitch, goes on loudly without any."""
    last = track.frames(phrase.syllables[-1].start_s, phrase.end_s)
    tail_db = track.intensity_db[last][clean.weight[last].nonzero()[0][-1] + 1 :]
    tops_db = [track.intensity_db[span].max() for span in (last, track.frames(phrase.start_s, phrase.end_s))]
    loud_db = max(top_db - below_db for top_db, below_db in zip(tops_db, _LOUD_DB, strict=True))
    return bool(np.count_nonzero(tail_db > loud_db) * track.step_s >= _LONGEST_UNTRACKED_S)


def _unsure_of_ending(chances: list[float]) -> list[float]:
    """Share out the probability between the patterns that end high and low, keeping the order within each."""
    totals = {end: sum(p for p, each in zip(chances, PATTERNS, strict=True) if each[-1] == end) for end in "HL"}
    shares = {end: min(max(total, 1 - _BEST_GUESS), _BEST_GUESS) for end, total in totals.items()}
    return [p and p / totals[each[-1]] * shares[each[-1]] for p, each in zip(chances, PATTERNS, strict=True)]


def _defies_onset(pattern: str, by_pitch: list[float], expected: str) -> bool:
    chance = sum(p for p, other in zip(by_pitch, PATTERNS, strict=True) if other[0] == expected)
    return pattern[0] != expected or chance < _DOUBTFUL_ONSET


def _boundary_tone(pattern: str, chances: list[float]) -> str:
    """The likeliest of those that agree with the pattern's last letter."""
    fitting = [
        (p, tone) for p, tone in zip(chances, ENDINGS, strict=True) if tone and final_letter(tone) == pattern[-1]
    ]
    return max(fitting)[1]
