"""Synthesise the example sentences: `python examples/make_examples.py NEW_FOLDER`.

Each sentence gets a textbook contour for the patterns written here, so its labels are known.
"""

import sys
from pathlib import Path

import numpy as np

from praat_dualglob.ktobi.patterns import SYMBOLS
from praat_dualglob.simulation.melody import smooth
from praat_dualglob.simulation.speech import STEP_S, write_recording
from praat_dualglob.textgrid.tiers import Item
from praat_dualglob.utterance import AP

# File: the speaker's middle in hertz, then each AP's text, pattern and boundary tone.
SENTENCES = {
    "woman/family": (215, "영미네는 LHLH, 할머니를 HHLH, 아주 LH, 좋아해요 LHLL L%"),
    "woman/question": (215, "오늘 LH, 친구를 HH, 어디에서 LHLH, 만나나요 LHLH H%"),
    "woman/weather": (215, "내일은 LHH, 비가 LH, 오겠지만 LHLH HL%, 하늘이 HLH, 다시 LH, 파래져요 HHLL L%"),
    "woman/surprise": (215, "벌써 LH, 저녁을 LHH, 먹었나요 LHLH LH%"),
    "man/school": (115, "우리 LH, 아들이 LHH, 학교에서 HHLH, 노래를 LLH, 배웁니다 LHLL L%"),
    "man/coffee": (115, "누나가 LHH, 커피를 HH, 마시면서 LHLH HL%, 소설을 HLH, 읽어요 LHL L%"),
}
SYLLABLE_S, FINAL_S, PAUSE_S = 0.17, 0.32, 0.3
# Heights in semitones. A boundary tone gives them at shares of its syllable.
AFTER_LOW = {"L": -3.0, "+H": 1.5, "L+": -2.5, "Ha": 2.0}
AFTER_HIGH = {"H": 4.5, "+H": 4.5, "L+": -0.5, "Ha": 3.5}
BEFORE_FALL_ST = -3.5
BOUNDARIES = {
    "L%": [(0.4, -6.5), (1, -8)],
    "H%": [(0.7, 6), (1, 6.5)],
    "HL%": [(0.3, 2.5), (0.5, 2.5), (1, -6)],
    "LH%": [(0.1, -4), (0.55, -4), (0.95, 13)],  # a lively question: 17 semitones in 0.13 s
}


def targets(phrase: AP, pattern: str, boundary_tone: str, register_st: float) -> list[tuple[float, float]]:
    heights_st = AFTER_HIGH if pattern[0] == "H" else AFTER_LOW
    knots = []
    for symbol in SYMBOLS[pattern]:
        syllable = phrase.syllables[{"L": 0, "H": 0, "+H": 1, "L+": -2}.get(symbol, -1)]
        if boundary_tone and symbol.endswith("a"):
            shape = BOUNDARIES[boundary_tone]
        else:
            height_st = BEFORE_FALL_ST if (symbol, boundary_tone) == ("L+", "L%") else heights_st[symbol]
            shape = [(share, height_st + register_st) for share in (0.4, 0.85)]
        knots += [(syllable.start_s + share * (syllable.end_s - syllable.start_s), st) for share, st in shape]
    return knots


def write(stem: Path, middle_hz: float, sentence: str) -> None:
    texts, patterns, tones = zip(*([*ap.split(), ""][:3] for ap in sentence.split(", ")), strict=True)
    phrases, knots = [], []
    time_s = PAUSE_S
    for number, (text, pattern, tone) in enumerate(zip(texts, patterns, tones, strict=True)):
        syllables = []
        for position, letter in enumerate(text, 1):
            duration_s = FINAL_S if tone and position == len(text) else SYLLABLE_S
            syllables.append(Item(time_s, time_s := time_s + duration_s, letter))
        phrases.append(AP(syllables[0].start_s, time_s, text, tuple(syllables)))
        knots += targets(phrases[-1], pattern, tone, 0.8 - 0.3 * number)
        time_s += PAUSE_S if tone else 0
    melody_st = smooth(np.interp(np.arange(0, time_s, STEP_S), *zip(*knots, strict=True)), 1.5)
    write_recording(stem, phrases, middle_hz * 2 ** (melody_st / 12), patterns, tones)


if __name__ == "__main__":
    for name, (middle_hz, sentence) in SENTENCES.items():
        write(Path(sys.argv[1], name), middle_hz, sentence)
