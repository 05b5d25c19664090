"""One speaker's tiers under their labelled APs: where the APs stand, and the words and vowels in them."""

from dataclasses import dataclass
from itertools import accumulate

from praat_dualglob.ktobi.reading import spoken_syllables
from praat_dualglob.phrasing.syllables import Syllabifier
from praat_dualglob.phrasing.utterances import SpeakerTiers, spoken_tier, tiers_by_speaker
from praat_dualglob.settings import Settings
from praat_dualglob.textgrid.grid import Grid
from praat_dualglob.textgrid.roles import AP_ROLE, PHONE_ROLE, WORD_ROLE
from praat_dualglob.textgrid.speech import Spoken
from praat_dualglob.textgrid.tiers import Item, Tier
from praat_dualglob.utterance import AP, Utterance


@dataclass(frozen=True)
class Layers:
    """`ap_tier` is None where the APs come from break indices."""

    ap_tier: Tier | None
    words: Spoken
    phones: Syllabifier

    def words_in(self, ap: AP) -> list[Item]:
        """As a tier shows them, or else the spaces in the AP's text. They run from the AP's start to its end."""
        words, texts = list(self.words.within(Item(ap.start_s, ap.end_s))), ap.text.split()
        counts = [len(spoken_syllables(text)) for text in texts]
        if len(words) < 2 and counts and all(counts) and sum(counts) == len(ap.syllables):
            words = [
                Item(ap.syllables[stop - count].start_s, ap.syllables[stop - 1].end_s, text)
                for text, count, stop in zip(texts, counts, accumulate(counts), strict=True)
            ]
        if len(words) < 2:
            return [Item(ap.start_s, ap.end_s, ap.text)]
        return [words[0]._replace(start_s=ap.start_s), *words[1:-1], words[-1]._replace(end_s=ap.end_s)]


def layers_of(grid: Grid, prefix: str, settings: Settings) -> Layers:
    speakers = (own for own in tiers_by_speaker(grid.tiers, settings) if Utterance(voice=own.name).prefix == prefix)
    own = next(speakers, SpeakerTiers("", (), grid.tiers, {}))
    words, phones = (spoken_tier(own, role, needed=False) for role in (WORD_ROLE, PHONE_ROLE))
    return Layers(own.find(AP_ROLE), words, Syllabifier(phones))
