"""Remake the README's picture from the demo: `python examples/make_picture.py`. Needs the font NanumGothic."""

from pathlib import Path

import parselmouth
from matplotlib import rc_context
from matplotlib.figure import Figure

import praat_dualglob

ROOT = Path(__file__).parents[1]
SOUND = ROOT / "demo/surprise.wav"
COLUMNS = ["text", "start", "end", "pattern", "boundary_tone", "confidence"]

with rc_context({"font.family": ["DejaVu Sans", "NanumGothic"], "font.size": 11}):
    sound, text = parselmouth.Sound(str(SOUND)), SOUND.with_suffix(".txt").read_text("utf-8").strip()
    result = praat_dualglob.annotate(sound, text=text)
    figure = Figure((11, 4.6), layout="constrained")
    layout = [["sound", "arrow", "tones"], ["text", "arrow", "table"]]
    axes = figure.subplot_mosaic(layout, width_ratios=(3, 0.7, 6.5), height_ratios=(3, 1.2))
    axes["sound"].plot(sound.xs(), sound.values[0], color="0.3", linewidth=0.4)
    axes["text"].text(0.5, 0.6, text, ha="center", va="center", size=16)
    axes["arrow"].annotate("", (0.95, 0.55), (0.05, 0.55), arrowprops={"width": 6, "headwidth": 18, "color": "0.5"})
    result.plot(ax=axes["tones"])
    cells = result.table[COLUMNS].round(2).astype(object).fillna("").to_numpy()
    table = axes["table"].table(cells, colLabels=COLUMNS, cellLoc="center", bbox=(0, 0, 1, 1))
    table.auto_set_font_size(False)
    table.set_fontsize(9)
    titles = {"sound": "In: a sound", "text": "and what is said", "tones": "Out: a TextGrid", "table": "and a table"}
    for name, each in axes.items():
        each.set_title(titles.get(name, ""), weight="bold")
        if name != "tones":
            each.set_axis_off()
    figure.savefig(ROOT / "docs/images/overview.png", dpi=110)
