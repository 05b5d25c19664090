"""All that is done for a recording before any pitch is tracked, so that `check` meets what `annotate` would."""

from dataclasses import dataclass

from praat_dualglob.annotation.ownership import derived_tiers, label_tiers
from praat_dualglob.annotation.settings import Settings
from praat_dualglob.corpus.grids import Grid
from praat_dualglob.corpus.records import AP_TIER, SYLLABLE_TIER, foreign_tier_error, named_tier
from praat_dualglob.corpus.tier_choice import matching_tiers
from praat_dualglob.corpus.tiers import Tier
from praat_dualglob.corpus.voices import Voice, read_voices


@dataclass(frozen=True)
class Plan:
    """The voices to label, and the tiers that are ours to replace."""

    voices: tuple[Voice, ...]
    replaced: tuple[Tier, ...]

    @property
    def last_labelled_s(self) -> float:
        return max(voice.units[-1].end_s for voice in self.voices)


def stale_tiers(grid: Grid, settings: Settings) -> list[Tier]:
    """The derived tiers to rebuild: those that nobody has edited, or named in an option."""
    options = settings.options
    named = [
        tier for name in (options.ap_tier, options.syllable_tier) if name for tier in matching_tiers(grid.tiers, name)
    ]
    return [
        tier for tier, as_written in derived_tiers(grid.tiers) if (as_written or settings.force) and tier not in named
    ]


def voices_of(grid: Grid, settings: Settings, stale: list[Tier]) -> list[Voice]:
    numbers = {tier.number for tier in stale}
    return read_voices([tier for tier in grid.tiers if tier.number not in numbers], settings.options)


def derived_names(voice: Voice) -> list[str]:
    return [
        name for name, derived in ((AP_TIER, voice.derived_aps), (SYLLABLE_TIER, voice.derived_syllables)) if derived
    ]


def make_plan(grid: Grid, voices: list[Voice], stale: list[Tier], *, force: bool) -> Plan:
    """Refuses a grid in which a tier that is not ours would be overwritten."""
    replaced = []
    for voice in voices:
        replaced += label_tiers(grid.tiers, voice.prefix, force=force)
        replaced += [tier for tier in stale if tier.name in (voice.prefix + AP_TIER, voice.prefix + SYLLABLE_TIER)]
        for name in derived_names(voice):
            tier = named_tier(grid.tiers, voice.prefix, name)
            if tier and tier not in stale:
                if tier.items:
                    raise foreign_tier_error(tier)
                replaced.append(tier)
    return Plan(tuple(voices), tuple(replaced))
