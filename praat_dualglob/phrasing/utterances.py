"""From a grid's tiers to each speaker's APs or words, with their syllables."""

import re
from bisect import bisect_left
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import pairwise
from math import inf

from praat_dualglob.errors import DualGlobError
from praat_dualglob.ktobi.flags import COUNT_GUESSED, LONG_AP, NO_SYLLABLES, SYLLABLES_OFF
from praat_dualglob.ktobi.hangul import hangul_syllables
from praat_dualglob.ktobi.reading import spoken_syllables
from praat_dualglob.phrasing.syllables import UNKNOWN_SYLLABLE, Syllabifier
from praat_dualglob.settings import Settings
from praat_dualglob.textgrid.roles import (
    AP_ROLE,
    AP_TIER,
    BREAK_ROLE,
    IP_ROLE,
    PHONE_ROLE,
    SYLLABLE_ROLE,
    WORD_ROLE,
    WORD_TIER,
    Role,
    list_tiers,
    matching_tiers,
    no_such_tier,
    only_tier,
    split_speaker,
    usual_tiers,
)
from praat_dualglob.textgrid.speech import UNKNOWN_WORD, Spoken, is_silence
from praat_dualglob.textgrid.tiers import Item, Tier
from praat_dualglob.utterance import AP, Utterance

_EDGE_TOLERANCE_S = 0.03
_MOST_SYLLABLES = 14  # of a plausible AP
_FEWEST_TO_TELL = 6
_NO_WORDS = (
    "word edges unknown",
    "there are syllables but no words, so the APs are less sure. Add a tier of words or sentences.",
)
_ODD_PHONES = (
    "phone tier not understood",
    "the phone tier's symbols are not known, so our aligner timed the syllables.",
)


@dataclass(frozen=True)
class SpeakerTiers:
    """One speaker's tiers (`own`) among those of the `grid`. `chosen` holds the tiers that the options name."""

    name: str
    own: Sequence[Tier]
    grid: Sequence[Tier]
    chosen: dict[Role, list[Tier]]

    def find(self, role: Role) -> Tier | None:
        """The tier that the options name, else one with a usual name, else ours. A tier with no speech is none."""
        named = [tier for tier in self.chosen.get(role, ()) if tier in self.own]
        if named:
            tier = only_tier(named, self.grid, option=role.option)
            if not _is_right_kind(tier, role):
                kind = "a point" if role is BREAK_ROLE else "an interval"
                raise DualGlobError(f'tier {tier.number} "{tier.name}" is not {kind} tier, which {role.option} needs.')
            return tier
        ours = [tier for tier in self.own if role.derived_name and split_speaker(tier.name)[1] == role.derived_name]
        taken = [tier for tiers in self.chosen.values() for tier in tiers]
        usable = [tier for tier in self.own if _is_right_kind(tier, role) and tier not in taken]
        for found in (usual_tiers(usable, role), ours):
            if any(not is_silence(item.text) for tier in found for item in tier.items):
                return only_tier(found, self.grid, option=role.option)
        return None


def by_speaker(tiers: Sequence[Tier]) -> dict[str, list[Tier]]:
    groups: dict[str, list[Tier]] = {}
    for tier in tiers:
        groups.setdefault(split_speaker(tier.name)[0], []).append(tier)
    return groups


def tiers_by_speaker(tiers: Sequence[Tier], settings: Settings) -> list[SpeakerTiers]:
    """One entry for each speaker who has an AP or word tier. A grid's only speaker has no name and all its tiers."""
    given = {
        AP_ROLE: settings.ap_tier,
        SYLLABLE_ROLE: settings.syllable_tier,
        WORD_ROLE: settings.word_tier,
        PHONE_ROLE: settings.phone_tier,
        IP_ROLE: settings.ip_tier,
        BREAK_ROLE: settings.break_tier,
    }
    groups = by_speaker(tiers)
    chosen = {role: named_tiers(tiers, groups, role, name) for role, name in given.items() if name}
    asked = {split_speaker(tier.name)[0] for tier in chosen.get(AP_ROLE) or chosen.get(WORD_ROLE) or []}
    speakers = [name for name, own in groups.items() if name in asked or _has_units(own)]
    if len(set(speakers) - {""}) < 2:
        return [SpeakerTiers("", tiers, tiers, chosen)]
    return [SpeakerTiers(name, groups[name], tiers, chosen) for name in speakers if not asked or name in asked]


def named_tiers(tiers: Sequence[Tier], groups: dict[str, list[Tier]], role: Role, name: str) -> list[Tier]:
    """The tiers that an option names: in full, by number, or by what follows each speaker's name."""
    found = matching_tiers(tiers, name)
    if not found:
        for own in groups.values():
            short = [replace(tier, name=split_speaker(tier.name)[1]) for tier in own]
            found += [own[short.index(tier)] for tier in matching_tiers(short, name)]
    if not found:
        raise no_such_tier(tiers, name, option=role.option)
    return found


def _has_units(own: Sequence[Tier]) -> bool:
    is_aligned = any(split_speaker(tier.name)[1] == WORD_ROLE.derived_name for tier in own)
    return is_aligned or any(usual_tiers(own, role) for role in (AP_ROLE, WORD_ROLE, SYLLABLE_ROLE))


def _is_right_kind(tier: Tier, role: Role) -> bool:
    return role is IP_ROLE or tier.is_points == (role is BREAK_ROLE)


def read_utterances(tiers: Sequence[Tier], settings: Settings) -> list[Utterance]:
    """The speakers of a grid who say something, in the order of their tiers."""
    speakers = tiers_by_speaker(tiers, settings)
    utterances = [each for each in map(_read_utterance, speakers) if each.units]
    if utterances:
        return utterances
    chosen = speakers[0].chosen
    empty = chosen.get(AP_ROLE) or usual_tiers(tiers, AP_ROLE) or chosen.get(WORD_ROLE) or usual_tiers(tiers, WORD_ROLE)
    cause = (
        f'tier {empty[0].number} "{empty[0].name}" has no labelled intervals'
        if empty
        else "no AP tier, and no words or sentences"
    )
    remedy = "Write each AP's text in its interval, or name another tier" if empty else "Name one"
    raise DualGlobError(
        f"{cause}. {list_tiers(tiers)} {remedy} with --ap-tier, --word-tier or --utterance-tier; "
        "or put a transcript beside the sound."
    )


def join_words(words: Sequence[AP], space: str = " ") -> AP:
    """The AP that these neighbouring words make up."""
    syllables = tuple(syllable for word in words for syllable in word.syllables)
    flags = [flag for word in words for flag in word.flags if flag != LONG_AP]
    return AP(
        words[0].start_s,
        words[-1].end_s,
        space.join(word.text for word in words if not UNKNOWN_WORD.fullmatch(word.text)) or words[0].text,
        syllables,
        words[-1].ip_final,
        tuple(dict.fromkeys(flags + [LONG_AP] * (len(syllables) > _MOST_SYLLABLES))),
    )


def _read_utterance(tiers: SpeakerTiers) -> Utterance:
    ap_tier, syllable_tier, break_tier = tiers.find(AP_ROLE), tiers.find(SYLLABLE_ROLE), tiers.find(BREAK_ROLE)
    words = spoken_tier(tiers, WORD_ROLE, needed=ap_tier is None)
    # A tier is what it holds, whatever its name or an option says.
    has_no_words = _has_only_syllables(tiers, syllable_tier)
    if ap_tier and not ap_tier.name.endswith(AP_TIER) and _are_syllables(Spoken(ap_tier.items)):
        ap_tier, syllable_tier, has_no_words = None, syllable_tier or ap_tier, not words.items
    if _are_syllables(words) and (word_tier := tiers.find(WORD_ROLE)) and not word_tier.name.endswith(WORD_TIER):
        words, syllable_tier, has_no_words = Spoken(()), syllable_tier or word_tier, True
    doubts = []
    if has_no_words := has_no_words and not ap_tier:
        words = Spoken(syllable_tier.items if syllable_tier else ())
        doubts.append(_NO_WORDS)
    spans = Spoken(ap_tier.items).items if ap_tier else words.items
    syllabifier = Syllabifier(spoken_tier(tiers, PHONE_ROLE, needed=syllable_tier is None))
    if not syllabifier.understands_phones and not syllable_tier:
        doubts.append(_ODD_PHONES)
    if syllable_tier:
        syllables = Spoken(syllable_tier.items)
    else:
        syllables = Spoken(syllable for word in words.items for syllable in syllabifier.split(word))
    numbered = ap_tier is not None and all(span.text.isdecimal() for span in spans)
    ours = ap_tier is not None and ap_tier.name.endswith(AP_ROLE.derived_name)
    if ours and spans:
        spans = _with_split_parts(spans, words, syllables)

    units = []
    for span in spans:
        label = span._replace(text="") if numbered else span
        own = syllables.within(span)
        flags = _doubts(span, own) if own or syllable_tier else ()
        fitted = _fit(span, own or syllabifier.split(label))
        if any(syllable.text == UNKNOWN_SYLLABLE for syllable in fitted):
            flags += (COUNT_GUESSED,)
        if len(fitted) > _MOST_SYLLABLES:
            flags += (LONG_AP,)
        # Praat leaves the text behind when a person moves or adds a boundary, and joins two texts with no space.
        stale = ours and (len(spoken_syllables(span.text)) != len(fitted) or _lacks_spaces(span, words))
        text = _hangul_text(label, words, fitted) if stale or not hangul_syllables(span.text) else ""
        units.append(AP(span.start_s, span.end_s, text or span.text, fitted, flags=flags))

    breaks = _break_indices(break_tier) if break_tier else []
    if ip_tier := tiers.find(IP_ROLE):
        ip_ends = ip_tier.items if ip_tier.is_points else Spoken(ip_tier.items).items
        units = _with_ip_ends(units, [item.end_s for item in ip_ends])
    elif breaks:
        units = _with_ip_ends(units, [time_s for time_s, index in breaks if index >= 3])
    if breaks and not ap_tier and units:
        ends = _units_ending_at(units, [time_s for time_s, index in breaks if index >= 2])
        stops = [index + 1 for index, unit in enumerate(units[:-1]) if index in ends or unit.ip_final]
        space = "" if has_no_words else " "
        units = [join_words(units[first:stop], space) for first, stop in pairwise([0, *stops, len(units)])]
    has_aps = bool(ap_tier or breaks)
    return Utterance(
        aps=tuple(units) if has_aps else (),
        words=() if has_aps else tuple(units),
        voice=tiers.name,
        derived=tuple(
            role.derived_name for role, tier in ((AP_ROLE, ap_tier), (SYLLABLE_ROLE, syllable_tier)) if not tier
        ),
        doubts=tuple(doubts),
        has_word_edges=not has_no_words,
        has_ip_ends=bool(ip_tier or breaks),
        guessed_s=frozenset(syllabifier.guessed_s),
    )


def _has_only_syllables(tiers: SpeakerTiers, syllable_tier: Tier | None) -> bool:
    """Any other tier of intervals, but for phones, may hold the user's APs under a name that we do not know."""
    known = [syllable_tier, *usual_tiers(tiers.own, PHONE_ROLE)]
    others = (tier for tier in tiers.own if not tier.is_points and tier.items and tier not in known)
    is_ours = (split_speaker(tier.name)[1].startswith("dg-") and not tier.name.endswith(WORD_TIER) for tier in others)
    return syllable_tier is not None and all(is_ours)


def _are_syllables(spoken: Spoken) -> bool:
    """Single syllables that mostly touch. A list of short words has pauses."""
    items = spoken.items
    if len(items) < _FEWEST_TO_TELL or any(len(hangul_syllables(item.text)) != 1 for item in items):
        return False
    return 2 * sum(after.start_s - item.end_s < _EDGE_TOLERANCE_S for item, after in pairwise(items)) > len(items)


def _lacks_spaces(span: Item, words: Spoken) -> bool:
    texts = [word.text for word in words.within(span)]
    return span.text != " ".join(texts) and span.text.replace(" ", "") == "".join(texts)


def _with_split_parts(spans: Sequence[Item], words: Spoken, syllables: Spoken) -> list[Item]:
    """When a person splits an AP, Praat leaves all its text on one side. The empty part is an AP too."""

    def part(start_s: float, end_s: float) -> Item:
        span = Item(start_s, end_s, "")
        text = " ".join(word.text for word in words.within(span))
        return span._replace(text=text or "".join(syllable.text for syllable in syllables.within(span)))

    aps: list[Item] = []
    for span, next_s in zip(spans, [*(each.start_s for each in spans[1:]), inf], strict=True):
        written = spoken_syllables(span.text)
        if (missing := len(written) - len(syllables.within(span))) <= 0:
            aps.append(span)
            continue
        last_s = aps[-1].end_s if aps else -inf
        before = syllables.within(Item(last_s, span.start_s, ""))
        after = syllables.within(Item(span.end_s, next_s, ""))
        # Failing the text, as with digits, the count must fit exactly: the person may have emptied a neighbour.
        if len(after) == missing or [each.text for each in after[:missing]] == written[-missing:]:
            aps += [span, part(span.end_s, min(after[missing - 1].end_s, next_s))]
        elif len(before) == missing or [each.text for each in before[-missing:]] == written[:missing]:
            aps += [part(max(before[-missing].start_s, last_s), span.start_s), span]
        else:
            aps.append(span)
    return aps


def spoken_tier(tiers: SpeakerTiers, role: Role, *, needed: bool) -> Spoken:
    """An ambiguous name is an error only for a tier that the result depends on."""
    try:
        tier = tiers.find(role)
    except DualGlobError:
        if needed or role in tiers.chosen:
            raise
        tier = None
    return Spoken(tier.items if tier else ())


def _doubts(span: Item, parts: Sequence[Item]) -> tuple[str, ...]:
    if not parts:
        return (NO_SYLLABLES,)
    off_s = max(abs(parts[0].start_s - span.start_s), abs(parts[-1].end_s - span.end_s))
    return (SYLLABLES_OFF,) if off_s > _EDGE_TOLERANCE_S else ()


def _fit(span: Item, items: Sequence[Item]) -> tuple[Item, ...]:
    """The outer edges move to the phrase's if they lie beyond them or nearly on them."""
    syllables = list(items)
    if 0 != syllables[0].start_s - span.start_s <= _EDGE_TOLERANCE_S:
        syllables[0] = syllables[0]._replace(start_s=span.start_s)
    if 0 != span.end_s - syllables[-1].end_s <= _EDGE_TOLERANCE_S:
        syllables[-1] = syllables[-1]._replace(end_s=span.end_s)
    return tuple(syllables)


def _hangul_text(span: Item, words: Spoken, syllables: Sequence[Item]) -> str:
    """What the words or syllables say in Hangul, or "". A spoken number stays as written."""
    inside = words.within(span)
    known = [word.text for word in inside if not UNKNOWN_WORD.fullmatch(word.text)]
    from_words = " ".join(known) if any(map(hangul_syllables, known)) else ""
    from_syllables = "".join(syllable.text for syllable in syllables)
    if span.text[:1].isdecimal() or not hangul_syllables(from_syllables):
        return from_words
    return from_words if from_words and not _doubts(span, inside) else from_syllables


def _break_indices(tier: Tier) -> list[tuple[float, int]]:
    """Time and index of each break; marks such as the `-` of `2-` are passed over."""
    return [(item.start_s, int(found[0])) for item in tier.items if (found := re.match("[0-4]", item.text))]


def _units_ending_at(units: Sequence[AP], times_s: Sequence[float]) -> set[int]:
    """For each time, the last unit that is more than half over: a mark may lie a little early, or in the pause."""
    middles_s = [(unit.start_s + unit.end_s) / 2 for unit in units]
    return {bisect_left(middles_s, time_s) - 1 for time_s in times_s}


def _with_ip_ends(units: Sequence[AP], ends_s: Sequence[float]) -> list[AP]:
    final = _units_ending_at(units, ends_s)
    return [replace(unit, ip_final=index in final) for index, unit in enumerate(units)]
