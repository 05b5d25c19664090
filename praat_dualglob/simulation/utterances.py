"""Whole simulated utterances: a pitch track, its APs and their labels."""

from collections.abc import Iterator, Sequence
from dataclasses import astuple, replace
from itertools import count, pairwise
from random import Random

import numpy as np
from numpy.typing import NDArray

from praat_dualglob.contours.cleaning import inside
from praat_dualglob.simulation.convention import Thresholds, pattern_of
from praat_dualglob.simulation.melody import draw_melody, smooth
from praat_dualglob.simulation.script import PlannedPhrase, Speaker, draw_script, draw_speaker
from praat_dualglob.simulation.textbook import Phrase, draw_pattern, draw_style, line_through, targets_of
from praat_dualglob.simulation.tracking import simulate_track
from praat_dualglob.textgrid.tiers import Item
from praat_dualglob.utterance import AP, Label, Utterance

UTTERANCES_PER_SPEAKER = 4
_SHORTEST_SYLLABLE_S = 0.03
_WAVER = 0.12


def simulate_speakers(*, seed: int, step_s: float = 0.01) -> Iterator[list[Utterance]]:
    """An endless series of speakers, a few utterances each."""
    for number in count(1):
        random = Random(f"{seed} {number}")
        speaker = draw_speaker(random)
        utterances = [_simulate(random, speaker, f"s{number:05}", step_s) for _ in range(UTTERANCES_PER_SPEAKER)]
        yield [clip for whole in utterances for clip in _clips(whole)] if speaker.clipped else utterances


def intone(
    random: Random, speaker: Speaker, step_s: float
) -> tuple[list[PlannedPhrase], NDArray[np.float64], tuple[str, ...]]:
    """An utterance's APs, its melody in semitones about the speaker's middle, and the patterns that came out."""
    planned = draw_script(random, speaker)
    times_s = np.arange(0, planned[-1].syllables[-1].end_s + 0.6, step_s)
    if speaker.by_the_book:
        phrases = [_by_the_book(random, phrase) for phrase in planned]
        melody_st = smooth(line_through(targets_of(random, draw_style(random), phrases), times_s), 0.012 / step_s)
        return planned, melody_st, tuple(phrase.pattern for phrase in phrases)
    melody_st = draw_melody(random, speaker, planned, times_s)
    return planned, melody_st, tuple(_label(phrase, melody_st, step_s, _waver(random)) for phrase in planned)


def _by_the_book(random: Random, planned: PlannedPhrase) -> Phrase:
    syllables, tone = planned.syllables, planned.boundary_tone
    pattern = draw_pattern(random, len(syllables), starts_high=planned.starts_high, boundary_tone=tone)
    return Phrase([(syllable.voice_s, syllable.closure_s) for syllable in syllables], pattern, tone)


def _simulate(random: Random, speaker: Speaker, name: str, step_s: float) -> Utterance:
    planned, melody_st, patterns = intone(random, speaker, step_s)
    track = simulate_track(random, speaker, planned, melody_st, step_s)
    rows = zip(_aligned(random, speaker, planned), patterns, planned, strict=True)
    aps = tuple(replace(ap, label=Label(pattern, plan.boundary_tone)) for ap, pattern, plan in rows)
    return Utterance(aps, track, speaker=name)


def _clips(whole: Utterance) -> Iterator[Utterance]:
    """Each AP alone in silence."""
    track = whole.track
    for ap in whole.aps:
        kept = inside(track, [ap])
        alone = replace(
            track,
            f0_hz=np.where(kept, track.f0_hz, np.float32("nan")),
            voicing=kept * track.voicing,
            intensity_db=np.where(kept, track.intensity_db, track.intensity_db.max() - 45),
        )
        yield replace(whole, aps=(ap,), track=alone)


def _waver(random: Random) -> Thresholds:
    """Nobody draws the lines in exactly the same place twice, and the model's confidence should know that."""
    return Thresholds(*(limit * random.lognormvariate(0, _WAVER) for limit in astuple(Thresholds())))


def _label(phrase: PlannedPhrase, melody_st: NDArray[np.float64], step_s: float, limits: Thresholds) -> str:
    heights = []
    for syllable in phrase.syllables:
        first = round((syllable.start_s + syllable.vowel_s + 2 * syllable.voice_s) / 4 / step_s)
        heights.append(melody_st[first : max(round(syllable.closure_s / step_s), first + 1)].tolist())
    return pattern_of(heights, phrase.starts_high, phrase.boundary_tone, limits)


def _aligned(random: Random, speaker: Speaker, planned: Sequence[PlannedPhrase]) -> tuple[AP, ...]:
    """The tiers as an aligner would place them: a little off, and reaching into pauses."""
    phrases: list[AP] = []
    paused = True
    for phrase, following in zip(planned, [*planned[1:], None], strict=True):
        syllables = phrase.syllables
        start_s = syllables[0].start_s - random.uniform(-0.02, 0.07)
        if phrases:
            touches = phrases[-1].end_s > start_s - 0.03 or not paused
            start_s = phrases[-1].end_s if touches else start_s
        pause_s = following.syllables[0].start_s - syllables[-1].end_s if following else 0.5
        paused = pause_s > 0
        edges_s = [start_s]
        for syllable in syllables:
            error_s = random.gauss(0, speaker.boundary_error_s * (3 if random.random() < 0.04 else 1))
            edges_s.append(max(syllable.end_s + error_s, edges_s[-1] + _SHORTEST_SYLLABLE_S))
        edges_s[-1] += min(random.expovariate(1 / (0.25 if random.random() < 0.15 else 0.055)), pause_s)
        if speaker.even_syllables:
            edges_s = np.linspace(start_s, edges_s[-1], len(edges_s)).tolist()
        parts = tuple(Item(*span, s.text) for span, s in zip(pairwise(edges_s), syllables, strict=True))
        phrases.append(AP(start_s, edges_s[-1], "".join(s.text for s in syllables), parts))
    return tuple(phrases)
