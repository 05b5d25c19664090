"""From one labelled sentence to many utterances to learn from: spoiled copies, and known contours in its voice.

The copies take the two labelling passes in turn, so that where those differ the model learns both answers.
"""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import pairwise
from random import Random

import numpy as np
import soxr
from parselmouth import Sound

from praat_dualglob.alignment.hearing import hear
from praat_dualglob.alignment.words import align_text
from praat_dualglob.audio.sound import open_audio
from praat_dualglob.contours.inputs import pitch_histogram, speaker_range
from praat_dualglob.errors import DualGlobError
from praat_dualglob.ktobi.hangul import expected_first_tone
from praat_dualglob.phrasing.segments import PAUSE_S
from praat_dualglob.pitch.track import PitchTrack, TrackerSettings
from praat_dualglob.pitch.tracking import track_pitch
from praat_dualglob.simulation.resynthesis import Resynthesis, Voice
from praat_dualglob.simulation.textbook import draw_style
from praat_dualglob.training.public_speech import PublicSentence
from praat_dualglob.training.spoiling import Samples, in_a_room, misaligned, moved, with_pause, with_range
from praat_dualglob.training.word_labels import Entry, Pass, labelled_aps
from praat_dualglob.utterance import AP, Label, Utterance

_SR = 16000
_SPOILED = 4
_TEXTBOOK = 2
_REGROUPED = 2
_HESITANT_SHARE = 0.25  # of spoiled copies
_ROOM_SHARE = 0.4  # of resynthesised copies
_POOLED_SHARE = 0.15
_MONOTONE_SHARE = 0.2  # of sentences
_DEFIANT_SHARE = 0.2  # of textbook APs, those whose first tone goes against the onset
_JOINING_SHARE, _LONGEST_AP = 0.55, 10  # when words are grouped at random; the second is in syllables


def aligned_words(samples: Samples, sr: float, transcript: str) -> tuple[AP, ...]:
    alignment = align_text(hear([samples], sr, start_s=0), transcript, 0, len(samples) / sr)
    return tuple(AP(word.start_s, word.end_s, word.text, word.syllables) for word in alignment.words)


def copies_of(sentence: PublicSentence, passes: Sequence[Pass], tracker: TrackerSettings, seed: int) -> list[Utterance]:
    """Each has labelled APs, and also words if its phrasing can be learned from."""
    audio = open_audio(sentence.sound)
    samples = np.concatenate(list(audio.blocks()))
    words = aligned_words(samples, audio.sr, sentence.transcript)
    if any(entries[-1].words_so_far != len(words) for entries in passes):
        raise DualGlobError(
            f"{sentence.sound}: the aligner finds {len(words)} words, but the labels have another count."
        )
    copier = _Copier(soxr.resample(samples, audio.sr, _SR), words, tracker, Random(f"{seed} {sentence.source}"))
    return [*copier.natural(passes), *copier.resynthesised(passes)]


class _Copier:
    def __init__(self, samples: Samples, words: tuple[AP, ...], tracker: TrackerSettings, random: Random) -> None:
        self.samples, self.words, self.tracker, self.random = samples, words, tracker, random
        self.track = track_pitch(samples, _SR, tracker)

    def natural(self, passes: Sequence[Pass]) -> Iterator[Utterance]:
        tracks = self.track, track_pitch(self.samples, _SR, self.tracker, method="praat")
        takes = [(track, self.words) for track in tracks] + [self._spoiled(passes) for _ in range(_SPOILED)]
        for number, (track, words) in enumerate(takes):
            for entries in passes:
                factor = self.random.uniform(0.85, 1.35) if number else 1
                yield self._utterance(with_range(track, factor), words, entries)

    def resynthesised(self, passes: Sequence[Pass]) -> Iterator[Utterance]:
        random, words = self.random, self.words
        voice = Voice(Sound(self.samples, _SR), Utterance(track=self.track, words=words))
        for number in range(_TEXTBOOK):
            aps = labelled_aps(words, passes[number % len(passes)])
            made = voice.by_the_book(aps, random, draw_style(random), defiant_share=_DEFIANT_SHARE)
            yield replace(self._heard(made), words=())  # Odd patterns in a row leave their phrasing open.
        aps = labelled_aps(words, random.choice(passes))
        if joined := voice.joined(aps, random):
            yield self._heard(joined)
        for _ in range(_REGROUPED):
            anew = labelled_aps(words, self._regrouped(aps))
            yield self._heard(voice.as_usual(anew, random, draw_style(random)))
        if random.random() < _MONOTONE_SHARE:
            sound = voice.monotone(random.gauss(0, 1.5))
            yield replace(self._heard(Resynthesis(sound, tuple(map(_level, aps)))), words=())
            unbroken = labelled_aps(words, self._between_pauses())
            yield self._heard(Resynthesis(sound, unbroken))

    def _spoiled(self, passes: Sequence[Pass]) -> tuple[PitchTrack, tuple[AP, ...]]:
        random, samples, words = self.random, self.samples, self.words
        one, other = ({stop for stop, label in entries if label and not label.ending} for entries in passes)
        if (inside_ips := sorted(one & other)) and random.random() < _HESITANT_SHARE:
            at_s = words[random.choice(inside_ips) - 1].end_s
            samples, words = with_pause(samples, _SR, words, at_s, random.uniform(PAUSE_S, 0.7))
        speed = random.randrange(88, 130, 2) / 100  # as of a tape, so that the voice changes too
        track = track_pitch(in_a_room(samples, _SR * speed, random), _SR * speed, self.tracker)
        return track, moved(words, lambda time_s: time_s / speed)

    def _heard(self, made: Resynthesis) -> Utterance:
        samples = made.sound.values[0].astype(np.float32)
        if self.random.random() < _ROOM_SHARE:
            samples = in_a_room(samples, _SR, self.random)
        ends_s = [word.end_s for word in self.words]
        entries = tuple(Entry(ends_s.index(ap.end_s) + 1, ap.label) for ap in made.aps)
        return self._utterance(track_pitch(samples, _SR, self.tracker), self.words, entries)

    def _utterance(self, track: PitchTrack, words: Sequence[AP], entries: Pass) -> Utterance:
        words = misaligned(words, self.random)
        if self.random.random() < 0.5:  # as in other aligners' word tiers
            words = tuple(replace(word, text="".join(filter(str.isalnum, word.text))) for word in words)
        utterance = Utterance(labelled_aps(words, entries), track, words)
        return self._as_if_pooled(utterance) if self.random.random() < _POOLED_SHARE else utterance

    def _as_if_pooled(self, utterance: Utterance) -> Utterance:
        """With a range like that of many sentences, so that the model serves `--speaker` too."""
        own = speaker_range(pitch_histogram(utterance))
        median_st, span_st = own.median_st + self.random.gauss(0, 1), own.span_st * self.random.uniform(0.9, 1.4)
        pooled = replace(own, median_st=median_st, span_st=span_st, voiced_frames=10 * own.voiced_frames)
        return replace(utterance, pooled=pooled)

    def _regrouped(self, aps: Sequence[AP]) -> Pass:
        """The IPs stay, and inside them the words are grouped at random, whatever their grammar."""
        labels = {ap.end_s: ap.label for ap in aps if ap.boundary_tone}
        stops = {entry.words_so_far for entry in self._between_pauses()}
        entries, syllables = [], 0
        for count, word in enumerate(self.words, 1):
            syllables += len(word.syllables)
            must_end = count in stops or word.end_s in labels
            has_room = not must_end and syllables + len(self.words[count].syllables) <= _LONGEST_AP
            if not (has_room and (syllables == 1 or self.random.random() < _JOINING_SHARE)):
                entries.append(Entry(count, labels.get(word.end_s)))
                syllables = 0
        return tuple(entries)

    def _between_pauses(self) -> Pass:
        gaps_s = [other.start_s - one.end_s for one, other in pairwise(self.words)]
        return tuple(Entry(count, None) for count, gap_s in enumerate([*gaps_s, PAUSE_S], 1) if gap_s >= PAUSE_S)


def _level(ap: AP) -> AP:
    """Its label in a monotone, where only the onset can tell high from low."""
    tone = "H" if expected_first_tone(ap.text) == "H" and not ap.boundary_tone else "L"
    return replace(ap, label=Label(tone * min(len(ap.syllables), 2), "L%" if ap.boundary_tone else ""))
