"""One speaker's APs as they stand, with the pitch, words and vowels that the tables measure."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from math import nan

from praat_dualglob.alignment.hearing import Heard
from praat_dualglob.alignment.words import AlignedWord, align_inside
from praat_dualglob.contours.cleaning import CleanPitch, clean_pitch
from praat_dualglob.ktobi.hangul import VOWELS
from praat_dualglob.ktobi.patterns import BOUNDARY_TONES, PATTERNS, UNKNOWN
from praat_dualglob.model.phraser import Phraser
from praat_dualglob.phrasing.junctures import find_junctures
from praat_dualglob.phrasing.layers import Layers
from praat_dualglob.phrasing.segments import PAUSE_S
from praat_dualglob.phrasing.syllables import Syllabifier
from praat_dualglob.pipeline import with_heights
from praat_dualglob.textgrid.speech import Spoken
from praat_dualglob.textgrid.tiers import Item
from praat_dualglob.tones import place_tones
from praat_dualglob.utterance import AP, Utterance


@dataclass(frozen=True)
class Word:
    """`break_index` is K-ToBI's, after the word."""

    ap: int  # counted from 0 in the utterance
    span: Item
    syllables: tuple[Item, ...]
    break_index: int


def settled(utterance: Utterance) -> tuple[Utterance, CleanPitch]:
    """With each AP's place in its IP, and the height of each tone point."""
    track, aps = utterance.track, utterance.aps
    clean = clean_pitch(track, aps)
    placed = [
        tone
        for ap in aps
        if ap.pattern in PATTERNS and ap.syllables and ap.boundary_tone in ("", *BOUNDARY_TONES)
        for tone in place_tones(track, ap, ap.pattern, ap.boundary_tone, clean=clean)
    ]
    # An AP that could not be judged has no boundary tone, but a pause shows where its IP ends.
    ends = (
        bool(ap.boundary_tone) or (ap.pattern == UNKNOWN and pause_s >= PAUSE_S)
        for ap, pause_s in zip(aps, utterance.pauses_s(aps), strict=True)
    )
    measured = with_heights(aps, track, clean, placed)
    return replace(
        utterance, aps=tuple(replace(ap, ip_final=end) for ap, end in zip(measured, ends, strict=True))
    ), clean


def words_of(utterance: Utterance, layers: Layers) -> list[Word]:
    words = []
    for number, ap in enumerate(utterance.aps):
        spans, syllables = layers.words_in(ap), Spoken(ap.syllables)
        indices = [1] * (len(spans) - 1) + [3 if ap.ip_final else 2]
        words += [
            Word(number, span, tuple(syllables.within(span)), at) for span, at in zip(spans, indices, strict=True)
        ]
    return words


def edge_chances(utterance: Utterance, words: Sequence[Word], phraser: Phraser | None) -> list[float]:
    """The model's, for an AP's ending after each word; NaN where it cannot say."""
    if not phraser or not all(word.syllables for word in words):
        return [nan] * len(words)
    units = tuple(AP(*word.span, word.syllables) for word in words)
    junctures = find_junctures(replace(utterance, aps=(), words=units))
    ends_s = [word.end_s for word in junctures.words]
    chances = dict(zip(ends_s, [*phraser.edge_chances(junctures).tolist(), 1.0], strict=True))
    return [chances.get(word.span.end_s, 0.0) for word in words]


def vowel_starts_s(words: Sequence[Word], phones: Syllabifier, heard: Callable[[], Heard]) -> list[float]:
    """For each of the words' syllables: from the tier of phones or, where that has no vowel, the aligner; or NaN."""
    starts_s = []
    for word in words:
        found = [phones.vowel_start_s(syllable) for syllable in word.syllables]
        if None in found:
            [aligned] = align_inside(heard(), [word.span])
            found = [
                own_s if own_s is not None else aligned_s
                for own_s, aligned_s in zip(found, _aligned_starts_s(word.syllables, aligned), strict=True)
            ]
        starts_s += [nan if at_s is None else at_s for at_s in found]
    return starts_s


def _aligned_starts_s(syllables: Sequence[Item], aligned: AlignedWord | None) -> list[float | None]:
    """Each is kept inside its syllable, whose edges may be a person's."""
    vowels_s = [phone.start_s for phone in aligned.phones if phone.text in VOWELS] if aligned else []
    if len(vowels_s) != len(syllables):
        return [None] * len(syllables)
    return [max(at_s, own.start_s) if at_s < own.end_s else None for at_s, own in zip(vowels_s, syllables, strict=True)]
