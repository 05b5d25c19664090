"""From a grid's tiers to each speaker's APs or words, with their syllables."""

import re
from bisect import bisect_left
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import pairwise
from math import inf

from praat_dualglob.corpus.labels import Spoken
from praat_dualglob.corpus.options import CorpusOptions
from praat_dualglob.corpus.speaker_tiers import SpeakerTiers, tiers_by_speaker
from praat_dualglob.corpus.syllables import UNKNOWN_SYLLABLE, Syllabifier
from praat_dualglob.corpus.tier_choice import (
    AP,
    BREAK,
    IP,
    PHONE,
    SPEAKER_SEPARATOR,
    SYLLABLE,
    WORD,
    Role,
    list_tiers,
    usual_tiers,
)
from praat_dualglob.corpus.tiers import Item, Tier
from praat_dualglob.errors import DualGlobError
from praat_dualglob.ktobi.hangul import hangul_syllables
from praat_dualglob.ktobi.reading import spoken_syllables
from praat_dualglob.ktobi.units import Phrase, Syllable

NO_SYLLABLES = "no-syllables"
SYLLABLES_OFF = "syllables-off"
COUNT_GUESSED = "count-guessed"

_EDGE_TOLERANCE_S = 0.03


@dataclass(frozen=True)
class Voice:
    """One speaker in a grid. `units` are APs if `has_aps`, else words.

    `derived_aps` and `derived_syllables` say that the tool works these out, there being no tier of them.
    `guessed_s` holds the syllable edges that are only an even split so far.
    """

    name: str
    units: tuple[Phrase, ...]
    has_aps: bool
    derived_aps: bool = False
    derived_syllables: bool = False
    guessed_s: frozenset[float] = frozenset()

    @property
    def prefix(self) -> str:
        """What goes before the names of this speaker's tiers."""
        return self.name + SPEAKER_SEPARATOR if self.name else ""


def read_voices(tiers: Sequence[Tier], options: CorpusOptions) -> list[Voice]:
    """The speakers of a grid who say something, in the order of their tiers."""
    speakers = tiers_by_speaker(tiers, options)
    voices = [voice for voice in map(_read_voice, speakers) if voice.units]
    if voices:
        return voices
    chosen = speakers[0].chosen
    empty = chosen.get(AP) or usual_tiers(tiers, AP) or chosen.get(WORD) or usual_tiers(tiers, WORD)
    cause = f'tier {empty[0].number} "{empty[0].name}" has no labelled intervals' if empty else "no AP tier"
    remedy = "Write each AP's text in its interval, or name another tier" if empty else "Name one"
    raise DualGlobError(f"{cause}. {list_tiers(tiers)} {remedy} with --ap-tier, or a word tier with --word-tier.")


def join_words(words: Sequence[Phrase]) -> Phrase:
    """The AP that these neighbouring words make up."""
    return Phrase(
        words[0].start_s,
        words[-1].end_s,
        " ".join(word.text for word in words),
        tuple(syllable for word in words for syllable in word.syllables),
        words[-1].ip_final,
        tuple(dict.fromkeys(flag for word in words for flag in word.flags)),
    )


def _read_voice(tiers: SpeakerTiers) -> Voice:
    ap_tier, syllable_tier, break_tier = tiers.find(AP), tiers.find(SYLLABLE), tiers.find(BREAK)
    words = _spoken(tiers, WORD, needed=ap_tier is None)
    spans = Spoken(ap_tier.items).items if ap_tier else words.items
    syllabifier = Syllabifier(_spoken(tiers, PHONE, needed=syllable_tier is None))
    if syllable_tier:
        syllables = Spoken(syllable_tier.items)
    else:
        syllables = Spoken(syllable for word in words.items for syllable in syllabifier.split(word))
    numbered = ap_tier is not None and all(span.text.isdecimal() for span in spans)
    ours = ap_tier is not None and ap_tier.name.endswith(AP.derived_name)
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
        # Praat leaves the text behind when a person moves or adds a boundary.
        stale = ours and len(spoken_syllables(span.text)) != len(fitted)
        text = _hangul_text(label, words, fitted) if stale or not hangul_syllables(span.text) else ""
        units.append(Phrase(span.start_s, span.end_s, text or span.text, fitted, flags=flags))

    breaks = _break_indices(break_tier) if break_tier else []
    if ip_tier := tiers.find(IP):
        ip_ends = ip_tier.items if ip_tier.is_points else Spoken(ip_tier.items).items
        units = _with_ip_ends(units, [item.end_s for item in ip_ends])
    elif breaks:
        units = _with_ip_ends(units, [time_s for time_s, index in breaks if index >= 3])
    if breaks and not ap_tier and units:
        ends = _units_ending_at(units, [time_s for time_s, index in breaks if index >= 2])
        stops = [index + 1 for index, unit in enumerate(units[:-1]) if index in ends or unit.ip_final]
        units = [join_words(units[first:stop]) for first, stop in pairwise([0, *stops, len(units)])]
    return Voice(
        tiers.name,
        tuple(units),
        has_aps=bool(ap_tier or breaks),
        derived_aps=ap_tier is None,
        derived_syllables=syllable_tier is None,
        guessed_s=frozenset(syllabifier.guessed_s),
    )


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


def _spoken(tiers: SpeakerTiers, role: Role, *, needed: bool) -> Spoken:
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


def _fit(span: Item, items: Sequence[Item]) -> tuple[Syllable, ...]:
    """The outer edges move to the phrase's if they lie beyond them or nearly on them."""
    syllables = [Syllable(*item) for item in items]
    if 0 != syllables[0].start_s - span.start_s <= _EDGE_TOLERANCE_S:
        syllables[0] = replace(syllables[0], start_s=span.start_s)
    if 0 != span.end_s - syllables[-1].end_s <= _EDGE_TOLERANCE_S:
        syllables[-1] = replace(syllables[-1], end_s=span.end_s)
    return tuple(syllables)


def _hangul_text(span: Item, words: Spoken, syllables: Sequence[Syllable]) -> str:
    """What the words or syllables say in Hangul, or "". A spoken number stays as written."""
    inside = words.within(span)
    from_words = " ".join(word.text for word in inside) if any(hangul_syllables(word.text) for word in inside) else ""
    from_syllables = "".join(syllable.text for syllable in syllables)
    if span.text[:1].isdecimal() or not hangul_syllables(from_syllables):
        return from_words
    return from_words if from_words and not _doubts(span, inside) else from_syllables


def _break_indices(tier: Tier) -> list[tuple[float, int]]:
    """Time and index of each break; marks such as the `-` of `2-` are passed over."""
    return [(item.start_s, int(found[0])) for item in tier.items if (found := re.match("[0-4]", item.text))]


def _units_ending_at(units: Sequence[Phrase], times_s: Sequence[float]) -> set[int]:
    """For each time, the last unit that is more than half over: a mark may lie a little early, or in the pause."""
    middles_s = [(unit.start_s + unit.end_s) / 2 for unit in units]
    return {bisect_left(middles_s, time_s) - 1 for time_s in times_s}


def _with_ip_ends(units: Sequence[Phrase], ends_s: Sequence[float]) -> list[Phrase]:
    final = _units_ending_at(units, ends_s)
    return [replace(unit, ip_final=index in final) for index, unit in enumerate(units)]
