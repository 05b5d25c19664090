"""Whether clear pitch wins over habit: known contours on real voices. Prints Markdown.

    python -m benchmarks.resynthesis ../shared/speech [--model FILE]

This scores one model on the talks' voices. `benchmarks.held_out` adds the read ones, by cross-validation.
"""

import argparse
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import pairwise
from pathlib import Path
from random import Random
from statistics import fmean

from parselmouth import Sound

from benchmarks.references import TALKS, Sentence, read_sentences
from benchmarks.running import print_columns
from praat_dualglob.ktobi.flags import FLAT
from praat_dualglob.ktobi.patterns import BOUNDARY_TONES
from praat_dualglob.model.classifier import Model
from praat_dualglob.model.files import load_model
from praat_dualglob.model.recipe import DEFAULT
from praat_dualglob.phrasing.utterances import join_words
from praat_dualglob.pitch.track import PitchTrack
from praat_dualglob.pitch.tracking import track_pitch
from praat_dualglob.simulation.resynthesis import Resynthesis, Voice, can_join
from praat_dualglob.simulation.textbook import Style
from praat_dualglob.training.spoiling import with_pause
from praat_dualglob.utterance import Utterance

RARE_TONES = BOUNDARY_TONES[5:]
HESITATION_S = 0.3


def voice_of(sentence: Sentence) -> Voice:
    return Voice(Sound(str(sentence.sound)).convert_to_mono(), sentence.given_aps)


def textbook(sentence: Sentence, voice: Voice, *, defiant_share: float = 0) -> Resynthesis:
    """The sentence's APs with patterns drawn by chance, and for each AP its `targets`.

    Each target has the true `time_s` of a tone. The symbol is K-ToBI's, or H or L for an earlier turn of a boundary
    tone; targets without one only shape the line. An AP without a label has too little voice to show its tones.
    """
    return voice.by_the_book(sentence.given_aps.aps, Random(sentence.sound.stem), Style(), defiant_share=defiant_share)


def tracked(sound: Sound) -> PitchTrack:
    return track_pitch(sound.values[0], sound.sampling_frequency, DEFAULT.tracker)


def marks_of(model: Model, sentence: Sentence) -> Iterator[tuple[str, bool]]:
    voice, given, words = voice_of(sentence), sentence.given_aps, sentence.word_tiers
    random = Random(sentence.sound.stem)

    made = textbook(sentence, voice)
    for ap in model.predict(Utterance(made.aps, tracked(made.sound))).aps:
        if ap.label:
            yield "Textbook contours: pattern", ap.predicted == ap.pattern
        if tone := ap.boundary_tone if ap.label else "":
            yield "Textbook contours: boundary tone", ap.prediction.boundary_tone == tone
            if tone in RARE_TONES:
                yield "The four rare ones", ap.prediction.boundary_tone == tone
    made = textbook(sentence, voice, defiant_share=1)
    for ap in model.predict(Utterance(made.aps, tracked(made.sound))).aps:
        if ap.label:
            yield "Pattern, with every first tone against its onset", ap.predicted == ap.pattern

    for ap in model.predict(replace(given, track=tracked(voice.monotone()))).aps:
        is_level = not {"H", "L"} <= {*ap.predicted, *ap.prediction.boundary_tone}
        yield "Monotone: flagged `flat`, or no rise or fall", is_level or FLAT in ap.flags

    yield from phrasing_marks(model, sentence, voice, random)

    # Only APs that the model itself parted can be merged.
    found = model.predict(words).aps
    if joined := voice.joined(found, random):
        [lost_s] = {ap.end_s for ap in found} - {ap.end_s for ap in joined.aps}
        merged = model.predict(replace(words, track=tracked(joined.sound))).aps
        yield (
            "Two APs merge when a straight line replaces their own pitch between them",
            lost_s not in {ap.end_s for ap in merged},
        )

    if medial := [at for at, ap in enumerate(given.aps[:-1]) if ap.label.ending == ""]:
        at, sound = random.choice(medial), Sound(str(sentence.sound)).convert_to_mono()
        samples, aps = with_pause(
            sound.values[0], sound.sampling_frequency, given.aps, given.aps[at].end_s, HESITATION_S
        )
        hesitant = Utterance(aps, tracked(Sound(samples, sound.sampling_frequency)))
        yield "A pause of 0.3 s put inside an IP does not end it", not model.predict(hesitant).aps[at].ip_final


def phrasing_marks(model: Model, sentence: Sentence, voice: Voice, random: Random) -> Iterator[tuple[str, bool]]:
    """Two neighbours inside an IP get textbook contours, once as two APs and once as one."""
    aps = sentence.given_aps.aps
    pairs = [at for at, (one, other) in enumerate(pairwise(aps)) if can_join(one, other)]
    # Four syllables have the same melody either way.
    if not (pairs := [at for at in pairs if len(aps[at].syllables) + len(aps[at + 1].syllables) > 4]):
        return
    at = random.choice(pairs)
    both = replace(join_words(aps[at : at + 2]), label=aps[at + 1].label)
    for name, phrases in ("two APs stay two", aps), ("one AP merge", (*aps[:at], both, *aps[at + 2 :])):
        sound = voice.as_usual(phrases, random, Style()).sound
        found = model.predict(replace(sentence.word_tiers, track=tracked(sound))).aps
        has_edge = any(abs(ap.end_s - aps[at].end_s) < 0.01 for ap in found)
        yield f"Words with the textbook contour of {name}", has_edge == (phrases is aps)


def resynthesis_scores(cases: Iterable[tuple[Model, Sentence]]) -> dict[str, str]:
    marks = defaultdict(list)
    for model, sentence in cases:
        for name, is_right in marks_of(model, sentence):
            marks[name].append(is_right)
    return {name: f"{fmean(each):.1%} of {len(each):,}" for name, each in marks.items()}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("speech", type=Path)
    parser.add_argument("--model", type=Path)
    arguments = parser.parse_args()
    model = load_model(arguments.model)
    print_columns({"Talks": resynthesis_scores((model, each) for each in read_sentences(arguments.speech, TALKS))})


if __name__ == "__main__":
    main()
