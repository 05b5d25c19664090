"""The five tiers of a K-ToBI transcription, with none of the tool's bookkeeping."""

from collections.abc import Sequence

from praat_dualglob.export.units import Word
from praat_dualglob.ktobi.patterns import UNKNOWN, UNSURE_BOUNDARY
from praat_dualglob.textgrid.tiers import Item, Tier
from praat_dualglob.utterance import Utterance

_AP_END = "LHa"  # whatever its shape on the surface


def ktobi_tiers(utterance: Utterance, words: Sequence[Word]) -> list[Tier]:
    aps, prefix = utterance.aps, utterance.prefix
    ends = [Item(ap.end_s, ap.end_s, (ap.boundary_tone or UNSURE_BOUNDARY) if ap.ip_final else _AP_END) for ap in aps]
    tones = [Item(tone.time_s, tone.time_s, tone.symbol) for ap in aps for tone in ap.tones]
    breaks = [Item(word.span.end_s, word.span.end_s, str(word.break_index)) for word in words]
    doubts = [Item(ap.start_s, ap.end_s, " ".join([UNKNOWN] * (ap.pattern == UNKNOWN) + [*ap.flags])) for ap in aps]
    return [
        Tier(f"{prefix}words", tuple(word.span for word in words)),
        Tier(f"{prefix}phonological", tuple(ends), is_points=True),
        Tier(f"{prefix}phonetic", tuple(tones), is_points=True),
        Tier(f"{prefix}breaks", tuple(breaks), is_points=True),
        Tier(f"{prefix}misc", tuple(each for each in doubts if each.text)),
    ]
