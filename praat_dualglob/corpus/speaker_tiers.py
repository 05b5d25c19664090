"""Which tiers of a grid belong to which speaker, and what each is for."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from praat_dualglob.corpus.labels import is_silence
from praat_dualglob.corpus.options import CorpusOptions
from praat_dualglob.corpus.tier_choice import (
    AP,
    BREAK,
    IP,
    PHONE,
    SYLLABLE,
    WORD,
    Role,
    matching_tiers,
    no_such_tier,
    only_tier,
    split_speaker,
    usual_tiers,
)
from praat_dualglob.corpus.tiers import Tier
from praat_dualglob.errors import DualGlobError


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
                kind = "a point" if role is BREAK else "an interval"
                raise DualGlobError(f'tier {tier.number} "{tier.name}" is not {kind} tier, which {role.option} needs.')
            return tier
        ours = [tier for tier in self.own if role.derived_name and split_speaker(tier.name)[1] == role.derived_name]
        taken = [tier for tiers in self.chosen.values() for tier in tiers]
        usable = [tier for tier in self.own if _is_right_kind(tier, role) and tier not in taken]
        for found in (usual_tiers(usable, role), ours):
            if any(not is_silence(item.text) for tier in found for item in tier.items):
                return only_tier(found, self.grid, option=role.option)
        return None


def tiers_by_speaker(tiers: Sequence[Tier], options: CorpusOptions) -> list[SpeakerTiers]:
    """One entry for each speaker who has an AP or word tier. A grid's only speaker has no name and all its tiers."""
    given = {
        AP: options.ap_tier,
        SYLLABLE: options.syllable_tier,
        WORD: options.word_tier,
        PHONE: options.phone_tier,
        IP: options.ip_tier,
        BREAK: options.break_tier,
    }
    groups: dict[str, list[Tier]] = {}
    for tier in tiers:
        groups.setdefault(split_speaker(tier.name)[0], []).append(tier)
    chosen = {role: _named(tiers, groups, role, name) for role, name in given.items() if name}
    asked = {split_speaker(tier.name)[0] for tier in chosen.get(AP) or chosen.get(WORD) or []}
    speakers = [name for name, own in groups.items() if name in asked or usual_tiers(own, AP) or usual_tiers(own, WORD)]
    if len(set(speakers) - {""}) < 2:
        return [SpeakerTiers("", tiers, tiers, chosen)]
    return [SpeakerTiers(name, groups[name], tiers, chosen) for name in speakers if not asked or name in asked]


def _named(tiers: Sequence[Tier], groups: dict[str, list[Tier]], role: Role, name: str) -> list[Tier]:
    """The tiers that an option names: in full, by number, or by what follows each speaker's name."""
    found = matching_tiers(tiers, name)
    if not found:
        for own in groups.values():
            short = [replace(tier, name=split_speaker(tier.name)[1]) for tier in own]
            found += [own[short.index(tier)] for tier in matching_tiers(short, name)]
    if not found:
        raise no_such_tier(tiers, name, option=role.option)
    return found


def _is_right_kind(tier: Tier, role: Role) -> bool:
    return role is IP or tier.is_points == (role is BREAK)
