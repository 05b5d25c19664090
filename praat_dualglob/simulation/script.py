"""Who speaks, and the syllables, phrases and timing of what they say."""

from collections.abc import Mapping
from dataclasses import dataclass
from math import exp
from random import Random
from typing import TypeVar

from praat_dualglob.ktobi.hangul import HIGH_ONSETS, ONSET_CLASSES, compose, onset_class

T = TypeVar("T")


@dataclass(frozen=True)
class Speaker:
    """A voice, a style and a room."""

    median_hz: float
    syllable_s: float
    excursion: float  # scales every pitch movement
    onset_gap_st: float  # an H-initial AP above an L-initial one
    register_spread_st: float  # from AP to AP
    final_rise_st: float  # L+ to Ha
    falling_share: float  # of IP-medial APs, those that aim at La
    mismatch_share: float  # of APs, those whose first tone defies the onset
    hesitant_share: float  # of IP-medial APs, those before a pause
    by_the_book: bool  # the melody is straight lines between the tones, whichever they are
    microprosody: float  # scales what consonants do to pitch
    creakiness: float
    db_per_st: float  # how loudness follows pitch
    thinness: float  # 1 for a full band; a telephone weakens nasals and close vowels more
    echo_s: float
    noise_db: float  # the floor, below the loudest vowels
    boundary_error_s: float  # of the syllable tier
    even_syllables: bool  # there is no syllable tier, so APs are split evenly
    clipped: bool  # each AP is cut out of its sentence
    bare: bool  # only F0 was kept, as in a table of contours


@dataclass(frozen=True)
class Segmented:
    """A syllable: its consonant lasts until `vowel_s`, and a stop that closes it begins at `closure_s`."""

    text: str
    start_s: float
    vowel_s: float
    closure_s: float
    end_s: float
    voiceless_onset: bool

    @property
    def onset(self) -> str:
        return onset_class(self.text)

    @property
    def voice_s(self) -> float:
        return self.vowel_s if self.voiceless_onset else self.start_s


@dataclass(frozen=True)
class PlannedPhrase:
    syllables: tuple[Segmented, ...]
    starts_high: bool
    boundary_tone: str  # empty inside an IP


_SYLLABLE_COUNTS = {1: 4, 2: 21, 3: 30, 4: 22, 5: 13, 6: 7, 7: 4, 8: 2, 9: 0.7, 10: 0.3}
_APS_PER_IP = {1: 26, 2: 33, 3: 22, 4: 12, 5: 5, 6: 2}
_IPS_PER_UTTERANCE = {1: 22, 2: 33, 3: 27, 4: 18}
_FIRST_ONSETS = {"aspirated": 10, "tense": 4, "fricative": 19, "lenis": 33, "sonorant": 12, "none": 22}
_LATER_ONSETS = {"aspirated": 7, "tense": 8, "fricative": 14, "lenis": 27, "sonorant": 31, "none": 13}
_CODAS = {"": 56, "ㄴ": 14, "ㄹ": 11, "ㅇ": 10, "ㄱ": 9}
_CONSONANT_SHARE = {"aspirated": 0.5, "tense": 0.45, "fricative": 0.54, "lenis": 0.33, "sonorant": 0.3, "none": 0.0}
_RARE_TONES = {"HLH%": 1.2, "HLHL%": 1, "LHLH%": 1, "LHLHL%": 1}
_LAST_TONES = {"L%": 60, "H%": 22, "HL%": 11, "LH%": 9, "LHL%": 5, **_RARE_TONES}
_EARLIER_TONES = {"L%": 14, "H%": 25, "HL%": 38, "LH%": 13, "LHL%": 10, **_RARE_TONES}
_LENGTHENING = {0: 1.05, 1: 1.6, 2: 1.9, 3: 2.3, 4: 2.7, 5: 3.1}  # by the letters of the boundary tone


def pick(random: Random, weights: Mapping[T, float]) -> T:
    return random.choices(list(weights), list(weights.values()))[0]


def draw_speaker(random: Random) -> Speaker:
    """Most read aloud in a quiet room; the rest talk freely, faster and with larger movements."""
    lively = random.random() < 0.35
    slowness = random.uniform(1.2, 1.9) if random.random() < 0.07 else 1  # a learner or a child
    clipped = random.random() < 0.04
    return Speaker(
        median_hz=85 * exp(random.uniform(0, 1.3)),
        syllable_s=slowness * (random.uniform(0.1, 0.165) if lively else random.uniform(0.12, 0.185)),
        excursion=exp(random.gauss(0, 0.25 if lively else 0.15)),
        onset_gap_st=random.uniform(3.0, 7.0) if lively else random.uniform(6.0, 8.5),
        register_spread_st=random.uniform(1.2, 2.5) if lively else random.uniform(0.6, 1.3),
        final_rise_st=random.expovariate(1 / 2.2) % 6 if lively else random.uniform(0, 1.2),
        falling_share=random.uniform(0.05, 0.3) if lively else random.uniform(0, 0.08),
        mismatch_share=random.choice((0.01, 0.01, 0.02, 0.1)),
        hesitant_share=random.uniform(0, 0.06) if lively else 0.005,
        by_the_book=random.random() < 0.1,
        microprosody=random.uniform(0.4, 1.5),
        creakiness=random.random() ** 2,
        db_per_st=random.uniform(0, 0.8),
        thinness=random.choice((1, 1, 1.5, 2.5)),
        echo_s=random.uniform(0.03, 0.15) if random.random() < (0.6 if lively else 0.25) else 0.0,
        noise_db=random.uniform(-45, -20) if random.random() < 0.4 else -60.0,
        boundary_error_s=random.choice((0.008, 0.015, 0.015, 0.02, 0.035)),
        even_syllables=random.random() < (0.7 if clipped else 0.03),
        clipped=clipped,
        bare=clipped and random.random() < 0.6,
    )


def draw_script(random: Random, speaker: Speaker) -> list[PlannedPhrase]:
    """One utterance of nonsense syllables."""
    phrases: list[PlannedPhrase] = []
    time_s = 0.4
    for remaining in reversed(range(pick(random, _IPS_PER_UTTERANCE))):
        for position in reversed(range(pick(random, _APS_PER_IP))):
            tone = "" if position else pick(random, _EARLIER_TONES if remaining else _LAST_TONES)
            count = pick(random, _SYLLABLE_COUNTS)
            if tone:  # verb endings make the last AP of an IP longer
                count = max(count, pick(random, _SYLLABLE_COUNTS)) if random.random() < 0.8 else count
            syllables = _draw_syllables(random, speaker, count, time_s, tone)
            starts_high = (syllables[0].onset in HIGH_ONSETS) != (random.random() < speaker.mismatch_share)
            phrases.append(PlannedPhrase(syllables, starts_high, tone))
            time_s = syllables[-1].end_s
            if random.random() < (0.85 if tone else 0.025):
                time_s += random.uniform(0.04, 0.6) if tone else random.uniform(0.03, 0.12)
            elif not tone and random.random() < speaker.hesitant_share:
                time_s += random.uniform(0.15, 0.7)
    return phrases


def _draw_syllables(random: Random, speaker: Speaker, count: int, time_s: float, tone: str) -> tuple[Segmented, ...]:
    syllables = []
    coda = ""
    for number in range(count):
        onset = pick(random, _LATER_ONSETS if number else _FIRST_ONSETS)
        after_stop = coda == "ㄱ"
        last = number == count - 1
        coda = pick(random, _CODAS) if not (last and random.random() < 0.5) else random.choice(("", "", "ㄴ"))
        letter = random.choice(ONSET_CLASSES[onset])
        if onset == "lenis":
            voiceless = after_stop or random.random() < (0.25 if number else 0.85)
        elif letter == "ㅎ":
            voiceless = after_stop or random.random() < (0.05 if number else 0.55)
        else:
            voiceless = onset in HIGH_ONSETS
        plain_s = speaker.syllable_s * exp(random.gauss(0, 0.17))
        plain_s *= (1.12 if voiceless else 0.78 if onset == "none" else 0.95) * (1.15 if coda else 0.9)
        plain_s *= 1.12 if number == 0 else 1 if last else min(1, 1.12 - 0.04 * count)
        share = _CONSONANT_SHARE[onset] + (0.12 if onset == "lenis" and number == 0 else 0)
        consonant_s = plain_s * min(share * exp(random.gauss(0, 0.2)), 0.75)
        duration_s = plain_s * (_LENGTHENING[len(tone.removesuffix("%"))] if last else 1)
        if last and tone:
            duration_s *= exp(random.gauss(0, 0.15))
            duration_s = max(duration_s, consonant_s + 0.055 * (len(tone) - 1) + 0.04)
        end_s = time_s + duration_s
        closure_s = end_s - (0.35 * (plain_s - consonant_s) if coda == "ㄱ" else 0)
        text = compose(letter, random.choice("ㅏㅓㅗㅜㅡㅔ"), coda)
        syllables.append(Segmented(text, time_s, time_s + consonant_s, closure_s, end_s, voiceless))
        time_s = end_s
    return tuple(syllables)
