"""What each flag means, for a reader who has only the page."""

from praat_dualglob.annotation.table import NO_RECORD
from praat_dualglob.corpus import records, voices

MEANINGS = {
    "onset-mismatch": "The first tone goes against the AP's first consonant.",
    "halving": "The tracked pitch jumped by an octave, and was repaired.",
    "lost-syllables": "At least one syllable has no pitch.",
    "lost-ending": "The end of the AP has no pitch, so its last tone is a guess.",
    "cut-short": "The voice runs on past the AP's end. The last tone was read from all of it.",
    "short-file": "Too little speech to show the speaker's range.",
    voices.NO_SYLLABLES: "The syllable tier has nothing under this AP.",
    voices.SYLLABLES_OFF: "The syllables' edges do not meet the AP's.",
    voices.COUNT_GUESSED: "The number of syllables is a guess.",
    records.TRAINED_ON: "The model learned from this very AP.",
    records.AP_SPLIT: "The AP was split after a person labelled it.",
    records.AP_MERGED: "The AP was merged after a person labelled it.",
    records.AP_GONE: "A person's label whose AP is no longer there.",
    records.OWN_SPAN: "A person moved the label's boundary away from the AP's.",
    records.STRAY_POINTS: "Among the model's tone points are some of a person's.",
    NO_RECORD: "A label of unknown origin.",
}
