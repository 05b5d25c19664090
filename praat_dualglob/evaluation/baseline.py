"""The pattern that spelling alone suggests: what a model must beat to show that it listens."""

from collections import Counter, defaultdict
from collections.abc import Sequence

from praat_dualglob.evaluation.cases import Case

# The commonest pattern of each length and first tone in Table 1 of Joo and Lee (2026).
_USUAL = {"L": ("H", "LH", "LHH", "LHLH"), "H": ("H", "HH", "HLH", "HHLH")}
_LONGEST = 4  # syllables; longer APs have the same tones


def text_only_patterns(cases: Sequence[Case]) -> list[str]:
    """For each AP, the commonest reference among other speakers' APs of its length and onset tone.

    With only one speaker, the other APs stand in for other speakers. No AP's own reference is ever counted.
    """
    several = len({case.speaker for case in cases}) > 1
    keys = [
        ((case.syllables and min(case.syllables, _LONGEST), case.onset_tone), case.speaker if several else index)
        for index, case in enumerate(cases)
    ]
    every: defaultdict[object, Counter[str]] = defaultdict(Counter)
    own: defaultdict[object, Counter[str]] = defaultdict(Counter)
    for key, case in zip(keys, cases, strict=True):
        if case.reference:
            every[key[0]][case.reference] += 1
            own[key][case.reference] += 1
    guesses = {}
    for key in set(keys):
        (length, onset_tone), _ = key
        usual = _USUAL[onset_tone or "L"][(length or _LONGEST) - 1]
        others = every[key[0]] - own[key]
        guesses[key] = max(sorted({usual, *others}), key=lambda pattern: (others[pattern], pattern == usual))
    return [guesses[key] for key in keys]
