"""An utterance against its sound: times for what its tiers leave open, and flags where the two do not fit."""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import lru_cache
from itertools import pairwise

import numpy as np

from praat_dualglob.alignment.fit import Fit, check_fit
from praat_dualglob.alignment.hearing import Heard, hear
from praat_dualglob.alignment.words import AlignedWord, Alignment, align_inside, align_text
from praat_dualglob.audio.sound import Audio
from praat_dualglob.contours.cleaning import inside
from praat_dualglob.errors import DualGlobError
from praat_dualglob.ktobi.flags import ALIGNMENT, UNLABELLED_SPEECH
from praat_dualglob.ktobi.hangul import hangul_syllables
from praat_dualglob.ktobi.reading import spoken_syllables
from praat_dualglob.phrasing.segments import PAUSE_S
from praat_dualglob.pitch.track import PitchTrack
from praat_dualglob.textgrid.roles import PHONE_TIER
from praat_dualglob.textgrid.tiers import Item, Span, overlapping
from praat_dualglob.utterance import AP, Utterance

_OVERRUN_S = 0.35  # An AP's own voice may run on this far past its end.
_LEAST_TURN_S = 0.5
_PRESENCE_DB = 40
_CLEAR_PRESENCE = 0.15  # between two channels: 6 dB, or this share of the words
_SAMPLED_S = 60


def place_in_time(
    utterances: Sequence[Utterance],
    audio: Audio,
    track_of: Callable[[Audio], PitchTrack],
    read: Callable[[Mapping[str, Sequence[Item]]], list[Utterance]],
) -> tuple[Utterance, ...]:
    """A grid's speakers with their pitch, times and flags. `read` gives them anew from some voices' aligned words."""
    utterances = with_tracks(utterances, audio, track_of)

    @lru_cache(maxsize=1)  # An hour's takes hundreds of megabytes.
    def heard(channel: int | None) -> Heard:
        return hear(audio.only(channel).blocks(), audio.sr, start_s=utterances[0].track.start_s)

    found = {each.voice: _find_words(heard(each.channel), each.transcript) for each in utterances if each.transcript}
    words = {voice: [Item(word.start_s, word.end_s, word.text) for word in own.words] for voice, own in found.items()}
    anew = {each.voice: each for each in read(words)} if words else {}
    given = [_with_words(each, anew[each.voice]) if each.transcript else each for each in utterances]
    placed = []
    for utterance in given:
        misfits: list[Span] = []
        alignment = found.get(utterance.voice)
        if utterance.guessed_s:
            utterance, misfits = _time_syllables(utterance, heard(utterance.channel), alignment)
        if alignment:
            misfits, unlabelled = [word for word in alignment.words if not word.fits], alignment.unlabelled
        else:
            fit = _fit(utterance, given)
            misfits += [unit for unit, fits in zip(utterance.units, fit.fits, strict=True) if not fits]
            unlabelled = fit.unlabelled
        if PHONE_TIER in utterance.derived:
            utterance = replace(utterance, phones=_time_phones(utterance.units, heard(utterance.channel)))
        if utterance.aps and utterance.voice in words:
            utterance = replace(utterance, words=tuple(AP(*word, ()) for word in words[utterance.voice]))
        placed.append(_with_doubts(utterance, misfits, unlabelled))
    return tuple(placed)


def with_tracks(
    utterances: Sequence[Utterance], audio: Audio, track_of: Callable[[Audio], PitchTrack]
) -> list[Utterance]:
    """Each with the pitch of their channel, on the clock of their tiers."""
    tracked = _on_their_channels(utterances, audio, track_of)
    shift_s = _decoder_shift_s(tracked, audio.late_s)
    return [_shifted(each, shift_s) for each in tracked]


def _decoder_shift_s(utterances: Sequence[Utterance], late_s: float) -> float:
    """Tiers that another program made for an MP3 are earlier than Praat's sound. Whole frames keep points on them."""
    timed = [each for each in utterances if not each.transcript]
    if not late_s or not timed:
        return 0.0

    def score(shift_s: float) -> float:
        shifted = [_shifted(each, shift_s) for each in timed]
        return sum(_fit(each, shifted).score for each in shifted)

    step_s = timed[0].track.step_s
    return max(0.0, -round(late_s / step_s) * step_s, key=score)


def _shifted(utterance: Utterance, shift_s: float) -> Utterance:
    track = utterance.track
    return replace(utterance, track=replace(track, start_s=track.start_s + shift_s)) if shift_s else utterance


def _with_words(utterance: Utterance, read: Utterance) -> Utterance:
    kept = ("track", "channel", "derived", "pooled")
    return replace(read, **{name: getattr(utterance, name) for name in kept})


def _on_their_channels(
    utterances: Sequence[Utterance], audio: Audio, track_of: Callable[[Audio], PitchTrack]
) -> list[Utterance]:
    """Each with the pitch of their own channel, if they clearly do not all have the same, and else of the mix."""
    count = len(audio.channels()) if len(utterances) > 1 else 0
    sounds = [audio.only(number) for number in range(1, count + 1)]
    tracks = list(map(track_of, sounds))
    if tracks:
        scores = np.array(
            [[_presence(each, utterances, *pair) for pair in zip(tracks, sounds, strict=True)] for each in utterances]
        )
        best = scores.argmax(1).tolist()
        if len(set(best)) > 1 and np.ptp(scores, axis=1).mean() >= _CLEAR_PRESENCE:
            return [replace(each, track=tracks[at], channel=at + 1) for each, at in zip(utterances, best, strict=True)]
    track = track_of(audio)
    return [replace(each, track=track) for each in utterances]


def _presence(utterance: Utterance, everyone: Sequence[Utterance], track: PitchTrack, sound: Audio) -> float:
    """How much louder a channel is in a speaker's turns than in others'; without turns, the share of words heard."""
    ours = inside(track, utterance.units)
    theirs = inside(track, [unit for each in everyone if each is not utterance for unit in each.units])
    alone = [frames for frames in (ours & ~theirs, theirs & ~ours) if frames.sum() * track.step_s >= _LEAST_TURN_S]
    if len(alone) == 2:
        own_db, other_db = (np.percentile(track.intensity_db[frames], 80) for frames in alone)
        return float(own_db - other_db) / _PRESENCE_DB
    start_s = utterance.units[0].start_s
    heard = hear([sound.part(start_s, start_s + _SAMPLED_S)], sound.sr, start_s=start_s)
    spans = [
        Item(unit.start_s, unit.end_s, unit.text) for unit in utterance.units if unit.end_s <= start_s + _SAMPLED_S
    ]
    return sum(bool(word and word.fits) for word in align_inside(heard, spans)) / max(len(spans), 1)


def _find_words(heard: Heard, transcript: Sequence[Item]) -> Alignment:
    """A stretch in which none of the text is heard is unlabelled speech, unless all are."""
    words: list[AlignedWord] = []
    unlabelled: list[Item] = []
    refusals = []
    for start_s, end_s, text in transcript:
        try:
            found = align_text(heard, text, start_s, end_s)
            words += found.words
            unlabelled += found.unlabelled
        except DualGlobError as error:
            unlabelled.append(Item(start_s, end_s))
            refusals.append(error)
    if not words:
        raise refusals[0]
    return Alignment(tuple(words), tuple(unlabelled))


def _time_syllables(utterance: Utterance, heard: Heard, alignment: Alignment | None) -> tuple[Utterance, list[Span]]:
    """With the aligner's times in place of an even split, wherever the syllables can be read; and what did not fit."""
    known = {Item(word.start_s, word.end_s, word.text): word for word in alignment.words} if alignment else {}
    units = []
    misfits: list[Span] = []
    for unit in utterance.units:
        syllables: list[Item] = []
        for run in _runs(unit.syllables, utterance.guessed_s):
            is_whole = len(run) == len(unit.syllables) and len(spoken_syllables(unit.text)) == len(run)
            text = unit.text if is_whole else "".join(syllable.text for syllable in run)
            span = Item(run[0].start_s, run[-1].end_s, text)
            found = (known.get(span) or align_inside(heard, [span])[0]) if len(run) > 1 else None
            if found and len(found.syllables) == len(run):
                run = [timed._replace(text=even.text) for timed, even in zip(found.syllables, run, strict=True)]
                if not found.fits and all(map(hangul_syllables, (each.text for each in run))):
                    misfits.append(found)
            syllables += run
        units.append(replace(unit, syllables=tuple(syllables)))
    return replace(utterance.with_units(units), guessed_s=frozenset()), misfits


def _time_phones(units: Sequence[AP], heard: Heard) -> tuple[Item, ...]:
    found = align_inside(heard, [Item(unit.start_s, unit.end_s, unit.text) for unit in units])
    return tuple(phone for word in found if word for phone in word.phones)


def _runs(syllables: Sequence[Item], guessed_s: Collection[float]) -> Iterator[Sequence[Item]]:
    """The stretches of syllables whose inner edges are all guessed."""
    starts = [index for index, syllable in enumerate(syllables) if index == 0 or syllable.start_s not in guessed_s]
    return (syllables[first:stop] for first, stop in pairwise([*starts, len(syllables)]))


def _fit(utterance: Utterance, everyone: Sequence[Utterance]) -> Fit:
    others = [
        Item(unit.start_s, unit.end_s) for each in everyone if each.voice != utterance.voice for unit in each.units
    ]
    units = [unit.syllables or (Item(unit.start_s, unit.end_s),) for unit in utterance.units]
    if not utterance.channel:
        return check_fit(utterance.track, units, others=others)
    # The others are faint on this channel: they hide no syllable, though they may pass for unlabelled speech.
    fit = check_fit(utterance.track, units)
    return replace(fit, unlabelled=check_fit(utterance.track, units, others=others).unlabelled)


def _with_doubts(utterance: Utterance, misfits: Sequence[Span], unlabelled: Sequence[Item]) -> Utterance:
    """Flags on the units that share time with `misfits`, and on the two around each stretch of `unlabelled` speech."""
    if not misfits and not unlabelled:
        return utterance
    units = utterance.units
    middles_s = [(unit.start_s + unit.end_s) / 2 for unit in units]
    flags: dict[int, dict[str, None]] = defaultdict(dict)
    for span in misfits:
        for index in overlapping(span, units):
            flags[index][ALIGNMENT] = None
    speech = []
    for stretch in unlabelled:
        after = bisect_left(middles_s, stretch.start_s)
        is_last = after == len(units) or units[after].start_s - stretch.end_s >= PAUSE_S
        if not (after and is_last and stretch.end_s <= units[after - 1].end_s + _OVERRUN_S):
            speech.append(stretch)
            flags[after - 1][UNLABELLED_SPEECH] = flags[after][UNLABELLED_SPEECH] = None
    flagged = [
        replace(unit, flags=(*unit.flags, *flags[index])) if index in flags else unit
        for index, unit in enumerate(units)
    ]
    return replace(utterance.with_units(flagged), unlabelled=tuple(speech))
