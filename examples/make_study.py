"""Synthesise the guide's study of questions and statements: `python examples/make_study.py practice`."""

import sys
from pathlib import Path

from make_examples import write

SPEAKERS_HZ = {"kim": 215, "lee": 115, "park": 195}
ITEMS = {
    "tree": "누나가 LHH, 나무를 LHH, 좋아해요",
    "song": "아들이 LHH, 노래를 LLH, 배우네요",
    "sea": "오늘 LH, 바다에 LHH, 놀러가요",
}
CONDITIONS = {"statement": ("LHLL L%", "."), "question": ("LHLH H%", "?")}

if __name__ == "__main__":
    for speaker, middle_hz in SPEAKERS_HZ.items():
        for item, sentence in ITEMS.items():
            for condition, (ending, mark) in CONDITIONS.items():
                stem = Path(sys.argv[1], speaker, f"{item}_{condition}")
                write(stem, middle_hz, f"{sentence} {ending}")
                stem.with_suffix(".TextGrid").unlink()
                words = [ap.split()[0] for ap in sentence.split(", ")]
                stem.with_suffix(".txt").write_text(" ".join(words) + mark, encoding="utf-8")
