"""Simulated APs twice over: in their utterances, and cut out of them as a user's clips or contours are."""

from dataclasses import replace
from itertools import groupby

from praat_dualglob.corpus.tiers import Item
from praat_dualglob.model.recipe import Recipe
from praat_dualglob.pitch.track import PitchTrack
from praat_dualglob.training.data.bare_pitch import bare_track, resampled
from praat_dualglob.training.data.labelled import Lone
from praat_dualglob.training.data.lone_phrases import LonePhrase
from praat_dualglob.training.data.simulations import simulate_voices
from praat_dualglob.training.examples import Examples, LabelledVoice, examples_of, join_examples


def simulate_pairs(count: int, recipe: Recipe, like: Lone, *, seed: int) -> tuple[Examples, Examples]:
    """The same APs in the same order, whole and then cut out."""
    step_s = recipe.tracker.step_s
    whole, cut = [], []
    for _, own in groupby(simulate_voices(count, seed=seed), lambda voice: voice.speaker):
        voices = [replace(voice, track=resampled(voice.track, step_s)) for voice in own]
        whole.append(examples_of(voices, recipe, pooled=True, real=False))
        cut.append(examples_of([ap for v in voices for ap in _cut_out(v, like)], recipe, pooled=True, real=False))
    return join_examples(whole), join_examples(cut)


def _cut_out(voice: LabelledVoice, like: Lone) -> list[LabelledVoice]:
    aps, whole = [], voice.track
    for phrase, pattern in zip(voice.phrases, voice.patterns, strict=True):
        if pattern:
            frames = whole.frames(phrase.start_s, phrase.end_s)
            arrays = whole.f0_hz[frames], whole.voicing[frames], whole.intensity_db[frames]
            step_s = whole.step_s
            track = PitchTrack(step_s / 2, step_s, *arrays) if like.has_sound else bare_track(arrays[0], step_s)
            text, count = phrase.text * like.has_text, len(phrase.syllables) * like.has_counts
            span = Item(0, len(track.f0_hz) * step_s, "")
            aps.append(LonePhrase(pattern, text=text, syllables=count).voice(track, span, file="", identity=""))
    return aps
