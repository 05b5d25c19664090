"""Which of a grid's speakers have only sentences, whose words the aligner must find."""

from collections.abc import Sequence
from contextlib import suppress
from itertools import compress

from praat_dualglob.errors import DualGlobError
from praat_dualglob.ktobi.hangul import hangul_syllables
from praat_dualglob.phrasing.utterances import SpeakerTiers, by_speaker, named_tiers, tiers_by_speaker
from praat_dualglob.settings import Settings
from praat_dualglob.textgrid.roles import (
    AP_ROLE,
    AP_TIER,
    UTTERANCE_ROLE,
    WORD_ROLE,
    only_tier,
    split_speaker,
    usual_tiers,
)
from praat_dualglob.textgrid.tiers import Tier

_SENTENCE_WORDS = 3  # Few APs have as many.
_AP_SENTENCE_SYLLABLES = 11  # on a tier that is called one of APs


def sentences_to_align(tiers: Sequence[Tier], settings: Settings) -> dict[str, Tier | None]:
    """By voice, the tier of sentences. A grid with neither those nor words gives None, for a transcript to fill.

    `tiers` hold no `dg-word` that is to be aligned anew. The user's own words, or APs with text, always win.
    """
    speakers = tiers_by_speaker(tiers, settings)
    timed = {each.name for each in speakers if _has_timed_text(each)}
    if "" in timed:  # The one speaker, unless other tiers bear other speakers' names.
        timed = {split_speaker(tier.name)[0] for tier in (speakers[0].find(AP_ROLE), _words(speakers[0])) if tier}
    if "" in timed or (timed and (settings.ap_tier or settings.word_tier)):
        return {}
    found = _sentence_tiers(tiers, settings)
    aps = [
        tier
        for each in speakers
        if each.name not in timed and (tier := each.find(AP_ROLE)) and not tier.name.endswith(AP_TIER)
    ]
    found |= {split_speaker(tier.name)[0]: tier for tier in aps}  # which hold sentences
    if timed:
        return {voice: tier for tier in found.values() if (voice := split_speaker(tier.name)[0]) and voice not in timed}
    return dict(found) if len(found) > 1 else {"": next(iter(found.values()), None)}


def holds_sentences(tier: Tier, syllables: int = 0) -> bool:
    """Most of its Korean words stand in intervals of several, which have at least so many `syllables`."""
    if tier.is_points or not any(item.text.count(" ") >= _SENTENCE_WORDS - 1 for item in tier.items):
        return False
    counts = [sum(bool(hangul_syllables(word)) for word in item.text.split()) for item in tier.items]
    is_long = [len(hangul_syllables(item.text)) >= syllables for item in tier.items]
    return 2 * sum(count for count in compress(counts, is_long) if count >= _SENTENCE_WORDS) > sum(counts)


def _words(speaker: SpeakerTiers) -> Tier | None:
    with suppress(DualGlobError):  # An ambiguous name matters only if the words are needed, which is found out later.
        return speaker.find(WORD_ROLE)
    return usual_tiers(speaker.own, WORD_ROLE)[0] if usual_tiers(speaker.own, WORD_ROLE) else speaker.own[0]


def _has_timed_text(speaker: SpeakerTiers) -> bool:
    aps, words = speaker.find(AP_ROLE), _words(speaker)
    is_users = aps is not None and split_speaker(aps.name)[1] != AP_ROLE.derived_name
    if aps and is_users and holds_sentences(aps, _AP_SENTENCE_SYLLABLES):
        is_users = False
    return is_users or (words is not None and not holds_sentences(words))


def _sentence_tiers(tiers: Sequence[Tier], settings: Settings) -> dict[str, Tier]:
    """By the speaker's name in the tier's, or else by the tier's name itself."""
    groups = by_speaker([tier for tier in tiers if not split_speaker(tier.name)[1].startswith("dg-")])
    name = settings.utterance_tier or settings.word_tier or settings.ap_tier
    named = named_tiers(tiers, groups, UTTERANCE_ROLE, name) if name else []
    if not settings.utterance_tier and not any(map(holds_sentences, named)):
        name = None
    found = {}
    for speaker, own in groups.items():
        spoken = [
            tier for tier in own if not tier.is_points and any(hangul_syllables(item.text) for item in tier.items)
        ]
        usual = [tier for tier in own if tier in named] if name else usual_tiers(spoken, UTTERANCE_ROLE)
        if usual:
            found[speaker] = only_tier(usual, tiers, option=UTTERANCE_ROLE.option)
        elif not name:
            distinct = _distinct(list(filter(holds_sentences, spoken)))
            found |= {speaker: distinct[0]} if speaker and distinct else {tier.name: tier for tier in distinct}
    if points := next((tier for tier in found.values() if tier.is_points), None):
        raise DualGlobError(
            f'tier {points.number} "{points.name}" is not an interval tier, which --utterance-tier needs.'
        )
    return found


def _distinct(tiers: Sequence[Tier]) -> list[Tier]:
    """A tier with the intervals of an earlier one is the same speech again, as pronounced or with comments."""
    kept: list[Tier] = []
    for tier in tiers:
        spans = {item[:2] for item in tier.items}
        if not any(2 * len(spans & {item[:2] for item in other.items}) > len(spans) for other in kept):
            kept.append(tier)
    return kept
