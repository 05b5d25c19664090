"""The doubts that an AP can carry, and what each means."""

ONSET_MISMATCH = "onset-mismatch"
HALVING = "halving"
LOST_SYLLABLES = "lost-syllables"
LOST_ENDING = "lost-ending"
CUT_SHORT = "cut-short"
FLAT = "flat"
SHORT_FILE = "short-file"
NO_SYLLABLES = "no-syllables"
SYLLABLES_OFF = "syllables-off"
COUNT_GUESSED = "count-guessed"
LONG_AP = "long-ap"
ALIGNMENT = "alignment"
UNLABELLED_SPEECH = "unlabelled-speech"
TRAINED_ON = "trained-on"
AP_SPLIT = "ap-split"
AP_MERGED = "ap-merged"
AP_GONE = "ap-gone"
OWN_SPAN = "own-span"
STRAY_POINTS = "stray-points"
CONTRADICTION = "contradiction"
NO_RECORD = "no-record"
MISPLACED = frozenset({AP_SPLIT, AP_MERGED, AP_GONE, OWN_SPAN})  # a person's label that may not be of this AP

MEANINGS = {
    ONSET_MISMATCH: "The first tone, as labelled or as pitch alone suggests, goes against the first consonant.",
    HALVING: "The tracked pitch jumped by an octave, and was repaired.",
    LOST_SYLLABLES: "At least one syllable has no pitch.",
    LOST_ENDING: "The end of the AP has no pitch, so its last tone is a guess.",
    CUT_SHORT: "The voice runs on past the AP's end. The last tone was read from all of it.",
    FLAT: "The label has a rise or fall but the pitch hardly moves, or the whole file is a monotone.",
    SHORT_FILE: "Too little speech to show the speaker's range.",
    NO_SYLLABLES: "The syllable tier has nothing under this AP.",
    SYLLABLES_OFF: "The syllables' edges do not meet the AP's.",
    COUNT_GUESSED: "The number of syllables is a guess.",
    LONG_AP: "Too many syllables for one AP or word.",
    ALIGNMENT: "The sound does not fit the text here.",
    UNLABELLED_SPEECH: "Next to this AP is speech that no word covers.",
    TRAINED_ON: "The model learned from this very AP.",
    AP_SPLIT: "The AP was split after a person labelled it.",
    AP_MERGED: "The AP was merged after a person labelled it.",
    AP_GONE: "A person's label whose AP is no longer there.",
    OWN_SPAN: "A person moved the label's boundary away from the AP's.",
    STRAY_POINTS: "Among the model's tone points are some of a person's.",
    CONTRADICTION: "A person's label and tone points say different things.",
    NO_RECORD: "A label of unknown origin.",
}
