"""A small recording, and the edits that people make to its grid in Praat."""

from dataclasses import replace

import numpy as np
import parselmouth
from parselmouth.praat import call

from praat_dualglob.textgrid.grid import Grid, read_grid
from praat_dualglob.textgrid.tiers import Item, Tier

SR = 16000
END_S = 2.8
APS = (Item(0.2, 1.0, "어머니는"), Item(1.0, 1.6, "나무를"), Item(1.6, 2.6, "미워하나요"))
SYLLABLES = tuple(
    Item(round(ap.start_s + 0.2 * n, 1), round(ap.start_s + 0.2 * (n + 1), 1), text)
    for ap in APS
    for n, text in enumerate(ap.text)
)
_TARGETS_HZ = [180, 230, 185, 250, 175, 180, 240, 170, 215, 190, 160, 135]


def sound(scale=1.0):
    times_s = np.arange(round(END_S * SR)) / SR
    f0_hz = scale * np.interp(times_s, [each.start_s + 0.14 for each in SYLLABLES], _TARGETS_HZ)
    phase = 2 * np.pi * np.cumsum(f0_hz) / SR
    wave = sum(np.sin(harmonic * phase) / harmonic for harmonic in range(1, 6))
    return parselmouth.Sound(0.2 * wave * ((times_s > 0.2) & (times_s < 2.6)), SR)


def grid_of(*tiers, end_s=END_S):
    blank = Grid.from_praat(parselmouth.TextGrid(0, end_s, ["blank"], []))
    return blank.with_tiers(tiers or [Tier("AP", APS), Tier("syllable", SYLLABLES)], remove=[1])


def save(folder, name="a", *, grid=None, scale=1.0):
    folder.mkdir(parents=True, exist_ok=True)
    sound(scale).save(str(folder / f"{name}.wav"), "WAV")
    path = folder / f"{name}.TextGrid"
    path.write_bytes((grid or grid_of()).to_bytes())
    return path


def tier(grid, name):
    return next(each for each in grid.tiers if each.name == name)


def texts(grid, name):
    return [item.text for item in tier(grid, name).items]


def edited(grid, name, change):
    """`change` gets a tier's items and returns the new ones."""
    old = tier(grid, name)
    return grid.with_tiers([replace(old, items=tuple(change(list(old.items))))], remove=[old.number])


def relabelled(grid, name, index, text):
    return edited(grid, name, lambda items: [i._replace(text=text) if n == index else i for n, i in enumerate(items)])


def without(grid, *names):
    return grid.with_tiers([], remove=[tier(grid, name).number for name in names])


def moved(grid, names, from_s, to_s):
    def move(items):
        return [Item(*(to_s if time_s == from_s else time_s for time_s in item[:2]), item.text) for item in items]

    for name in names:
        grid = edited(grid, name, move)
    return grid


def in_praat(grid, names, command, *arguments):
    textgrid = grid.textgrid.copy()
    for name in names:
        call(textgrid, command, tier(grid, name).number, *arguments)
    return Grid.from_praat(textgrid)


def edit_file(path, change):
    path.write_bytes(change(read_grid(path)).to_bytes())


def snapshot(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}
