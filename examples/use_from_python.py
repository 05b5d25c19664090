"""Label one recording, then a corpus: `python examples/use_from_python.py [OUTPUT_FOLDER]`."""

import sys
from pathlib import Path

import parselmouth

import praat_dualglob

examples = Path(__file__).parent
out = Path(sys.argv[1] if len(sys.argv) > 1 else "demo-output")

# A corpus. Without `out`, the tiers would be added to the TextGrids themselves.
corpus = praat_dualglob.annotate_corpus(examples, out=out, table=out / "aps.csv")
print(corpus.table.groupby("speaker")["pattern"].value_counts().unstack(fill_value=0), end="\n\n")

# One recording, in memory. Neither object is changed.
sound = parselmouth.Sound(str(examples / "woman" / "family.wav"))
textgrid = parselmouth.read(str(examples / "woman" / "family.TextGrid"))
result = praat_dualglob.annotate(sound, textgrid)
for phrase in result.phrases:
    tones = " ".join(tone.symbol for tone in phrase.tones)
    print(f"{phrase.start_s:.2f} s  {phrase.pattern:<4}  {tones}")

print("\nEmbeddings:", result.embeddings.shape)
result.plot().savefig(out / "family.png", dpi=150)
print("Wrote the TextGrids, aps.csv and family.png to", out)
