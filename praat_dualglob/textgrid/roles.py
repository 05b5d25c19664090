"""Finding tiers: by the name or number that the user gives, or by their usual names."""

import re
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache

from praat_dualglob.errors import DualGlobError
from praat_dualglob.ktobi.hangul import hangul_syllables
from praat_dualglob.textgrid.tiers import SPEAKER_SEPARATOR, Tier

AP_TIER = "dg-AP"
SYLLABLE_TIER = "dg-syllable"
WORD_TIER = "dg-word"
PHONE_TIER = "dg-phone"


@dataclass(frozen=True)
class Role:
    """What a tier is for. `names` are in order of preference, without case, spaces, punctuation or a plural s."""

    title: str
    option: str
    names: tuple[str, ...]
    derived_name: str = ""


AP_ROLE = Role(
    "AP",
    "--ap-tier",
    ("ap", "accentualphrase", "accentphrase", "강세구", "악센트구", "액센트구", "음운구", "말토막"),
    AP_TIER,
)
SYLLABLE_ROLE = Role("syllable", "--syllable-tier", ("syllable", "syll", "syl", "음절", "mas"), SYLLABLE_TIER)
WORD_ROLE = Role(
    "word", "--word-tier", ("word", "eojeol", "어절", "단어", "낱말", "pwordortho", "pword", "ortmau"), WORD_TIER
)
PHONE_ROLE = Role("phone", "--phone-tier", ("phone", "phoneme", "phon", "segment", "음소", "분절음", "mau"))
UTTERANCE_ROLE = Role(
    "utterance",
    "--utterance-tier",
    (
        "utterance",
        "uttortho",
        "utt",
        "sentence",
        "transcript",
        "transcription",
        "text",
        "ortho",
        "문장",
        "발화",
        "전사",
    ),
)
IP_ROLE = Role("IP", "--ip-tier", ("ip", "intonationphrase", "intonationalphrase", "억양구"))
BREAK_ROLE = Role("break index", "--break-tier", ("break", "breakindex", "breakindice", "bi", "휴지지수", "경계지수"))


def list_tiers(tiers: Sequence[Tier]) -> str:
    """The sentence that lets a user pick a tier."""
    listed = ", ".join(f"{tier.number} {tier.name or '(no name)'}" for tier in tiers)
    return f"Tiers here: {listed or 'none'}."


def find_tier(tiers: Sequence[Tier], name_or_number: str | int) -> Tier:
    """The one tier with this number, or with this name in any letter case."""
    found = matching_tiers(tiers, name_or_number)
    if not found:
        raise no_such_tier(tiers, name_or_number)
    return only_tier(found, tiers)


def matching_tiers(tiers: Sequence[Tier], name_or_number: str | int) -> list[Tier]:
    """Every tier that the user may mean. A number wins over a name, and the exact spelling over another case."""
    wanted = _tidy(str(name_or_number))
    return (
        [tier for tier in tiers if str(tier.number) == wanted]
        or [tier for tier in tiers if _tidy(tier.name) == wanted]
        or [tier for tier in tiers if _tidy(tier.name).casefold() == wanted.casefold()]
    )


def usual_tiers(tiers: Sequence[Tier], role: Role) -> list[Tier]:
    """The tiers that bear the most usual of the names for `role`, after any speaker's name."""
    bare = [_bare(tier.name) for tier in tiers]
    for name in role.names:
        if name in bare:
            found = [tier for tier, own in zip(tiers, bare, strict=True) if own == name]
            # Beside `IP`, a tier `ip` holds intermediate phrases.
            return [tier for tier in found if role is IP_ROLE and tier.name.endswith("IP")] or _in_hangul(found)
    return []


def _in_hangul(tiers: list[Tier]) -> list[Tier]:
    """The Seoul Corpus has each tier twice: in Hangul, and romanised."""
    if len(tiers) < 2:
        return tiers
    return [tier for tier in tiers if any(hangul_syllables(item.text) for item in tier.items)] or tiers


def only_tier(found: Sequence[Tier], tiers: Sequence[Tier], *, option: str = "") -> Tier:
    """The one tier in `found`. Several are ambiguous, and the message lists `tiers`."""
    if len(found) > 1:
        numbers = " and ".join(str(tier.number) for tier in found)
        example = f", as in {option} {found[0].number}" if option else ""
        raise DualGlobError(
            f'the tier name "{found[0].name}" is ambiguous: it fits tiers {numbers}. '
            f"{list_tiers(tiers)} Choose one by its number{example}."
        )
    return found[0]


def no_such_tier(tiers: Sequence[Tier], name_or_number: str | int, *, option: str = "") -> DualGlobError:
    remedy = f"Give {option} one of these" if option else "Choose one of these"
    return DualGlobError(f'no tier "{name_or_number}". {list_tiers(tiers)} {remedy}, by name or number.')


def split_speaker(tier_name: str) -> tuple[str, str]:
    """The speaker and the rest of `Minji - words` or ELAN's `words@Minji`; "" where there is no speaker."""
    speaker, _, rest = tier_name.rpartition(SPEAKER_SEPARATOR)
    if not speaker:
        rest, _, speaker = tier_name.partition("@")
    return speaker, rest


def _tidy(name: str) -> str:
    return unicodedata.normalize("NFC", name).strip()


@lru_cache(maxsize=1024)
def _bare(tier_name: str) -> str:
    name = split_speaker(tier_name)[1].rpartition("/")[2]  # Praat's own aligner writes sentence/word.
    return re.sub(r"[\W_]", "", _tidy(name).casefold()).removesuffix("tier").removesuffix("s")
