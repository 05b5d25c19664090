"""Changing an annotated corpus as a person would in Praat."""

import parselmouth
from parselmouth.praat import call


def edit(path, tier, time_s, text):
    grid = parselmouth.read(str(path))
    names = [call(grid, "Get tier name", number + 1) for number in range(call(grid, "Get number of tiers"))]
    number = names.index(tier) + 1
    call(grid, "Set interval text", number, call(grid, "Get interval at time", number, time_s), text)
    grid.save(str(path))


def rename_tiers(path, names):
    text = path.read_text("utf-8")
    for old, new in names.items():
        text = text.replace(f'name = "{old}"', f'name = "{new}"')
    path.write_text(text, "utf-8")
