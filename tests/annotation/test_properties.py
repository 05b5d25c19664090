"""Random grids and random edits, seeded."""

import random
from dataclasses import replace
from itertools import pairwise

import pytest

from praat_dualglob.ktobi.patterns import PATTERNS, SYMBOLS
from praat_dualglob.labels.merging import merge
from praat_dualglob.labels.ownership import read_earlier
from praat_dualglob.labels.reading import Entry, State, read_entries
from praat_dualglob.labels.record import Record
from praat_dualglob.labels.writing import entry_tiers
from praat_dualglob.textgrid.tiers import Item, Tier
from tests.annotation.recordings import END_S, grid_of, without


def intervals(rng, edges_s, labels):
    return tuple(Item(*span, rng.choice(labels)) for span in pairwise(sorted(edges_s)) if rng.random() < 0.8)


@pytest.mark.parametrize("seed", range(25))
def test_removing_our_tiers_gives_back_any_grid(run, seed):
    rng = random.Random(seed)

    def edges_s():
        return [rng.uniform(0, END_S) for _ in range(rng.randint(2, 12))]

    words = intervals(rng, edges_s(), ["나무", "학교에서는", "일", "3개", "OK", "sil"]) or ()
    tiers = [
        Tier(rng.choice(["AP", "words"]), (*words, Item(END_S, END_S + 0.05, "끝"))),
        Tier(rng.choice(["notes", "", "dg-blind"]), intervals(rng, edges_s(), ['"a"', "F0 = 2", "줄\n바꿈", "\\"])),
        Tier("marks", tuple(Item(time_s, time_s, "x") for time_s in sorted(edges_s())), is_points=True),
    ]
    rng.shuffle(tiers)
    grid = grid_of(*tiers, end_s=END_S + 0.05)
    result = run(grid)
    assert {entry.state for entry in read_entries(result.tiers)} == {State.UNTOUCHED}
    assert without(result, *(tier.name for tier in result.tiers[3:])).to_bytes() == grid.to_bytes()


def answers(edges_s, gaps):
    """A model whose answer depends on the span alone."""
    entries = []
    for start_s, end_s in pairwise(sorted(edges_s)):
        pattern = random.Random(f"{start_s} {end_s}").choice(PATTERNS)
        times_s = [start_s + (end_s - start_s) * (n + 0.5) / len(pattern) for n in range(len(pattern))]
        points = tuple(Item(time_s, time_s, symbol) for time_s, symbol in zip(times_s, SYMBOLS[pattern], strict=True))
        if start_s not in gaps:
            entries.append(Entry(start_s, end_s, pattern, points, Record(pattern, 0.9, "H", 0.1), State.UNTOUCHED))
    return entries


def rerun(tiers, fresh):
    return entry_tiers(*merge(read_earlier(tiers, ""), fresh), "")


def with_boundary_moved(tier, from_s, to_s):
    items = [Item(*(to_s if time_s == from_s else time_s for time_s in item[:2]), item.text) for item in tier.items]
    is_possible = all(a < b for a, b, _ in items) and all(a.end_s <= b.start_s for a, b in pairwise(items))
    return replace(tier, items=tuple(items)) if is_possible else tier


def edit_and_rerun(seed):
    rng = random.Random(seed)
    edges_s = {rng.uniform(0, 10) for _ in range(8)}
    gaps = set(rng.sample(sorted(edges_s), 2))
    labels, tones, records = rerun([], answers(edges_s, gaps))
    typed, placed, noted = {}, set(), []
    for step in range(12):
        action, edge_s, time_s = rng.randrange(9), rng.choice(sorted(edges_s)), rng.uniform(0, 10)
        if action == 0 and labels.items:
            old = rng.choice(labels.items)
            typed[step] = f"mine{step}"
            typed = {key: text for key, text in typed.items() if text != old.text}
            labels = replace(labels, items=tuple(i._replace(text=typed[step]) if i == old else i for i in labels.items))
        elif action == 1:
            placed.add(Item(time_s, time_s, "mine"))
            tones = replace(tones, items=tuple(sorted({*tones.items, *placed})))
        elif action == 2:
            edges_s.add(time_s)
        elif action == 3 and len(edges_s) > 3:
            edges_s.remove(edge_s)
        elif action == 4:
            gaps ^= {edge_s}
        elif action in (5, 6):
            to_s = edge_s + rng.uniform(-0.5, 0.5)
            if rng.random() < 0.7:
                edges_s = edges_s - {edge_s} | {to_s}
            labels, records = (
                with_boundary_moved(t, edge_s, to_s) if rng.random() < 0.5 else t for t in (labels, records)
            )
        elif action == 7 and records.items:
            old = rng.choice(records.items)
            noted.append(f"note{step}.")
            new = old._replace(text=f"{old.text} {noted[-1]}")
            records = replace(records, items=tuple(new if item == old else item for item in records.items))
        elif action == 8 and labels.items and not (old := rng.choice(labels.items)).text.startswith("mine"):
            labels = replace(labels, items=tuple(item for item in labels.items if item != old))
        if rng.random() < 0.5:
            fresh = answers(edges_s, gaps)
            labels, tones, records = tiers = rerun([labels, tones, records], fresh)
            assert sorted(item.text for item in labels.items if "mine" in item.text) == sorted(typed.values()), seed
            assert placed <= set(tones.items), seed
            assert all(note in " ".join(item.text for item in records.items) for note in noted), seed
            assert all(a.end_s <= b.start_s for tier in tiers for a, b in pairwise(tier.items)), seed
            assert rerun(tiers, fresh) == tiers, seed


def test_no_run_of_edits_loses_a_persons_work_or_unsettles_a_second_run():
    for seed in range(300):
        edit_and_rerun(seed)
