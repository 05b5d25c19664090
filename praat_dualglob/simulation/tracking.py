"""What a pitch tracker would report for a melody: consonant effects, gaps, creak, echo and octave errors."""

from collections.abc import Sequence
from random import Random

import numpy as np
from numpy.typing import NDArray

from praat_dualglob.contours.cleaning import to_hertz, to_semitones
from praat_dualglob.pitch.track import PitchTrack
from praat_dualglob.simulation.melody import smooth
from praat_dualglob.simulation.script import PlannedPhrase, Segmented, Speaker

_SILENCE_DB = -70.0
Floats = NDArray[np.float64]


class _Signal:
    """An utterance frame by frame, while it is being disturbed."""

    def __init__(self, random: Random, speaker: Speaker, melody_st: Floats, step_s: float) -> None:
        self.random, self.speaker, self.step_s = random, speaker, step_s
        self.pitch_st = melody_st.copy()
        self.periodicity = np.zeros(len(melody_st))  # zero where unvoiced
        self.level_db = np.full(len(melody_st), _SILENCE_DB)

    def frames(self, start_s: float, end_s: float) -> slice:
        return slice(round(start_s / self.step_s), round(end_s / self.step_s))

    def bend(self, start_s: float, end_s: float, first_st: float, last_st: float) -> None:
        part = self.pitch_st[self.frames(start_s, end_s)]
        ramp = (np.arange(len(part)) + 0.5) / max(len(part), 1)
        part += (first_st * (1 - ramp) ** 2 + last_st * ramp**2) * self.speaker.microprosody

    def add_syllable(self, syllable: Segmented, *, first: bool) -> None:
        random, onset = self.random, syllable.onset
        consonant = self.frames(syllable.start_s, syllable.vowel_s)
        level_db = random.gauss(0, 1 + self.speaker.thinness)
        self.level_db[self.frames(syllable.start_s, syllable.closure_s)] = level_db
        self.level_db[self.frames(syllable.closure_s, syllable.end_s)] = random.uniform(-35, -15)
        self.periodicity[self.frames(syllable.voice_s, syllable.closure_s)] = 1
        if syllable.voiceless_onset:
            self.level_db[consonant] = random.uniform(-36, -14) if onset == "fricative" else random.uniform(-50, -17)
            self.bend(syllable.vowel_s, syllable.vowel_s + random.uniform(0.02, 0.06), random.gauss(1.1, 1.3), 0)
            self.bend(syllable.start_s - 0.035, syllable.start_s, 0, random.gauss(-1.2, 1.2))
            if random.random() < (0.07 if onset in ("fricative", "aspirated") else 0.02):  # a devoiced vowel
                self.periodicity[self.frames(syllable.start_s, syllable.end_s)] = 0
                self.level_db[self.frames(syllable.vowel_s, syllable.closure_s)] = random.uniform(-25, -8)
        elif onset == "lenis" or random.random() < (0.55 if first and onset != "sonorant" else 0.2):
            # A voiced obstruent, a tap or a glottal onset pulls the pitch down for a moment.
            depth_st = random.expovariate(1 / 1.7)
            middle_s = (syllable.start_s + syllable.vowel_s) / 2
            self.bend(syllable.start_s - 0.025, middle_s, 0, -depth_st)
            self.bend(middle_s, syllable.vowel_s + 0.025, -depth_st, 0)
            narrow = self.frames(min(syllable.start_s, middle_s - 0.02), max(syllable.vowel_s, middle_s + 0.02))
            self.level_db[narrow] = level_db - random.uniform(4, 26 if onset == "lenis" else 18)
            self.periodicity[narrow] *= random.uniform(0.45, 1)
        else:
            self.level_db[consonant] = level_db - random.uniform(0, 6) * self.speaker.thinness
        if syllable.closure_s < syllable.end_s:
            self.bend(syllable.closure_s - 0.04, syllable.closure_s, 0, random.gauss(-1.2, 1.3))
        if random.random() < 0.012:  # the tracker misses it, or errs by an octave
            self.periodicity[self.frames(syllable.start_s, syllable.end_s)] = 0
        elif random.random() < 0.003:
            self.pitch_st[self.frames(syllable.voice_s, syllable.closure_s)] += random.choice((-12, -12, 12))

    def end_ip(self, syllable: Segmented, tone: str) -> None:
        """The voice fades, and when it is low it often creaks or is lost."""
        random = self.random
        fading = self.level_db[self.frames(syllable.vowel_s, syllable.end_s)]
        fading -= random.uniform(8, 22) * np.linspace(0, 1, len(fading)) ** random.uniform(2, 6)
        if tone.endswith("L%") and random.random() < 0.15 + 0.5 * self.speaker.creakiness:
            share = random.uniform(-0.4, 0.9) if tone == "L%" else random.uniform(0.65, 0.95)
            start_s = max(syllable.vowel_s + share * (syllable.end_s - syllable.vowel_s), syllable.start_s)
            rough = self.frames(start_s, syllable.end_s)
            self.periodicity[rough] *= random.choice((0, 0, 0.6, 0.75))
            if random.random() < 0.2:
                self.pitch_st[rough] += random.choice((-12, -12, random.uniform(-8, 6)))


def simulate_track(
    random: Random, speaker: Speaker, phrases: Sequence[PlannedPhrase], melody_st: Floats, step_s: float
) -> PitchTrack:
    signal = _Signal(random, speaker, melody_st, step_s)
    for phrase in phrases:
        for number, syllable in enumerate(phrase.syllables):
            signal.add_syllable(syllable, first=number == 0)
        if phrase.boundary_tone:
            signal.end_ip(phrase.syllables[-1], phrase.boundary_tone)
    noise = np.random.default_rng(random.getrandbits(64)).standard_normal((6, len(melody_st)))
    frames = np.arange(len(melody_st))

    level_db = signal.level_db + speaker.db_per_st * melody_st.clip(max=8) + 3 * smooth(noise[0], 3)
    if speaker.echo_s:
        decay_db = frames * step_s * 15 / speaker.echo_s
        level_db = np.maximum(level_db, np.maximum.accumulate(level_db + decay_db) - decay_db - 5)
    power = smooth(10 ** (level_db / 10), 0.007 / step_s)
    floor = 10 ** (speaker.noise_db / 10)

    # The analysis window, and any echo, carry the last pitch on into a gap.
    voiced = signal.periodicity > 0
    previous = np.maximum.accumulate(np.where(voiced, frames, 0))
    carried = (frames - previous) * step_s <= random.uniform(0, 0.02) + speaker.echo_s * (0.6 + smooth(noise[1], 8))
    carried &= previous > 0
    pitch_st = signal.pitch_st[previous] + 0.5 * smooth(noise[2], 3) + random.uniform(0.01, 0.06) * noise[3]
    # An echo holds the pitch back, and makes it waver.
    pitch_st = np.interp(frames - 0.08 * speaker.echo_s / step_s, frames, pitch_st)
    pitch_st += 7 * speaker.echo_s * smooth(noise[5], 0.012 / step_s)
    periodicity = smooth(np.where(voiced, signal.periodicity, 0.75 * carried * (speaker.echo_s > 0)), 0.008 / step_s)
    periodicity *= power / (power + floor) * (1 - abs(smooth(noise[4], 2)) * random.uniform(0.02, 0.35))
    periodicity -= 0.03 * abs(np.gradient(signal.pitch_st)).clip(max=3)
    periodicity = 1 - (1 - periodicity.clip(0, 1)) ** random.uniform(1, 1.8)  # by how much of the band is noise
    found = (voiced | carried) & (periodicity > 0.35)
    f0_hz = to_hertz(pitch_st + to_semitones(speaker.median_hz))
    intensity_db = 10 * np.log10(power + floor) - 20
    if speaker.bare:
        periodicity, intensity_db = np.ones_like(periodicity), np.where(found, -20, -35)
    return PitchTrack(
        0.0,
        step_s,
        np.where(found, f0_hz, np.nan).astype(np.float32),
        (found * periodicity).astype(np.float32),
        intensity_db.astype(np.float32),
    )
