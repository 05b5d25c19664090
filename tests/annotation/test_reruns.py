import subprocess
from dataclasses import replace
from pathlib import Path

import parselmouth
import pytest

from praat_dualglob.audio.sound import Audio
from praat_dualglob.corpus.discovery import Recording
from praat_dualglob.errors import DualGlobError
from praat_dualglob.ktobi.patterns import PATTERNS, SYMBOLS
from praat_dualglob.labels.reading import State, read_entries
from praat_dualglob.model.files import model_to_bytes
from praat_dualglob.pipeline import LABEL_AND_POINTS, annotate_grid, read_annotated
from praat_dualglob.review.decisions import Decision, apply_decisions
from praat_dualglob.settings import Settings
from praat_dualglob.table import columns, table_rows
from praat_dualglob.textgrid.grid import read_grid
from praat_dualglob.textgrid.tiers import Item, Tier
from tests.annotation.recordings import (
    APS,
    SR,
    SYLLABLES,
    edited,
    grid_of,
    in_praat,
    moved,
    relabelled,
    sound,
    texts,
    tier,
    without,
)

OURS = ("dg-pattern", "dg-tones", "dg-confidence")
ALL_INTERVALS = ("AP", "dg-pattern", "dg-confidence")
MODEL, CHECKED = State.UNTOUCHED, State.CHECKED


def states(grid):
    return [entry.state for entry in read_entries(grid.tiers)]


def spans(grid, name="dg-pattern"):
    return [item[:2] for item in tier(grid, name).items]


def split(grid):
    return edited(grid, "AP", lambda aps: [*aps[:2], Item(1.6, 2.2, "미워하"), Item(2.2, 2.6, "나요")])


def merged(grid):
    return edited(grid, "AP", lambda aps: [Item(0.2, 1.6, "어머니는 나무를"), aps[-1]])


def test_each_ap_gets_a_pattern_with_its_points(first):
    assert [each.name for each in first.tiers] == ["AP", "syllable", *OURS]
    entries = read_entries(first.tiers)
    assert spans(first) == spans(first, "AP")
    assert entries[0].label == "LHLH"
    assert tuple(point.text for point in entries[0].points) == SYMBOLS["LHLH"]
    assert entries[2].boundary_tone == entries[2].record.boundary_tone == "L%"
    assert without(first, *OURS).to_bytes() == grid_of().to_bytes()


def test_silence_gets_a_reason_and_no_guess(model):
    silence = Audio.from_praat(parselmouth.Sound(sound().values * 0, SR))
    grid = annotate_grid(silence, grid_of(), Settings()).grid
    assert (texts(grid, "dg-pattern"), texts(grid, "dg-tones")) == (["?"] * 3, [])
    assert {(entry.record.reason, entry.state) for entry in read_entries(grid.tiers)} == {("too little pitch", MODEL)}


@pytest.mark.parametrize("command", ["Save as text file", "Save as short text file", "Save as binary file"])
def test_saving_in_real_praat_is_no_edit(first, tmp_path, command, program):
    (tmp_path / "a.TextGrid").write_bytes(first.to_bytes())
    (tmp_path / "save.praat").write_text(f'Read from file: "a.TextGrid"\n{command}: "b.TextGrid"\n')
    subprocess.run([program("praat"), "--no-pref-files", "--no-plugins", "--run", tmp_path / "save.praat"], check=True)
    assert read_entries(read_grid(tmp_path / "b.TextGrid").tiers) == read_entries(first.tiers)


@pytest.mark.parametrize("label", ["HLL", "maybe LH", ""])
def test_a_changed_or_deleted_label_stays_until_forced(run, first, label):
    again = run(relabelled(first, "dg-pattern", 1, label))
    entry = read_entries(again.tiers)[1]
    assert (entry.label, entry.record.pattern) == (label, texts(first, "dg-pattern")[1])
    assert states(again) == [MODEL, CHECKED, MODEL]
    assert (tier(again, "dg-tones") == tier(first, "dg-tones")) == (label not in PATTERNS)
    assert run(again, force=True).tiers == first.tiers


@pytest.mark.parametrize("time_s", [0.21, 0.1])
def test_a_moved_point_stays(run, first, time_s):
    grid = edited(first, "dg-tones", lambda points: [Item(time_s, time_s, "L"), *points[1:]])
    again = run(grid)
    assert tier(again, "dg-tones") == tier(grid, "dg-tones")
    assert states(again) == [CHECKED, MODEL, MODEL]


def test_a_note_on_the_record_stays_and_is_no_verdict(run, first):
    again = run(relabelled(first, "dg-confidence", 1, texts(first, "dg-confidence")[1] + " 다시 듣기"))
    assert [entry.note for entry in read_entries(again.tiers)] == ["", "다시 듣기", ""]
    assert states(again) == [MODEL] * 3


@pytest.mark.parametrize("names", [["AP"], ["AP", "dg-pattern"], ALL_INTERVALS])
@pytest.mark.parametrize("to_s", [0.8, 1.2])
def test_moving_an_aps_boundary_gets_new_labels_even_across_points(run, first, names, to_s):
    assert run(moved(first, names, 1.0, to_s)).tiers == run(moved(grid_of(), ["AP"], 1.0, to_s)).tiers


@pytest.mark.parametrize("names", [["AP"], ALL_INTERVALS])
def test_a_correction_follows_its_ap(run, first, names):
    again = run(moved(relabelled(first, "dg-pattern", 1, "HLL"), names, 1.0, 0.8))
    assert tier(again, "dg-pattern").items[1] == Item(0.8, 1.6, "HLL")
    assert [entry.is_trainable for entry in read_entries(again.tiers)] == [False, True, False]


def test_a_boundary_moved_on_our_tier_alone_stays(run, first):
    again = run(moved(first, ["dg-pattern"], 2.6, 2.7))
    assert spans(again)[2] == (1.6, 2.7)
    assert "own-span" in read_entries(again.tiers)[2].flags
    assert read_entries(run(moved(again, ["AP"], 2.6, 2.7)).tiers)[2].is_trainable


def test_splitting_and_merging_on_all_tiers_gets_new_labels(run, first):
    for command, time_s in (("Insert boundary", 2.2), ("Remove boundary at time", 1.0)):
        change = split if time_s == 2.2 else merged
        assert run(change(in_praat(first, ALL_INTERVALS, command, time_s))).tiers == run(change(grid_of())).tiers


@pytest.mark.parametrize(
    ("command", "time_s", "change", "index", "flag"),
    [("Insert boundary", 2.2, split, 2, "ap-split"), ("Remove boundary at time", 1.0, merged, 0, "ap-merged")],
)
def test_a_correction_split_or_merged_on_all_tiers_is_flagged(run, first, command, time_s, change, index, flag):
    grid = in_praat(run(relabelled(first, "dg-pattern", index, "HL")), ALL_INTERVALS, command, time_s)
    entry = read_entries(run(change(grid)).tiers)[index]
    assert entry.label.startswith("HL") and flag in entry.flags


def test_a_split_aps_correction_stays_flagged_with_all_its_points(run, first):
    again = run(split(relabelled(first, "dg-pattern", 2, "HLL")))
    *_, corrected, other = read_entries(again.tiers)
    assert spans(again) == spans(again, "AP")
    assert (corrected.label, corrected.is_trainable, other.state) == ("HLL", False, MODEL)
    assert "ap-split" in corrected.flags
    assert set(tier(first, "dg-tones").items) <= set(tier(again, "dg-tones").items)
    assert read_entries(run(relabelled(again, "dg-pattern", 2, "LHH")).tiers)[2].is_trainable


@pytest.mark.parametrize("labels", [["HLL"], ["HLL", "LL"]])
def test_merged_aps_corrections_all_stay_flagged(run, first, labels):
    grid = first
    for index, label in enumerate(labels):
        grid = relabelled(grid, "dg-pattern", index, label)
    entries = read_entries(run(merged(grid)).tiers)[:-1]
    assert [entry.label for entry in entries] == labels
    assert all("ap-merged" in entry.flags and not entry.is_trainable for entry in entries)


def test_a_correction_outlives_its_ap(run, first):
    again = run(relabelled(relabelled(first, "dg-pattern", 1, "HLL"), "AP", 1, ""))
    assert tier(again, "dg-pattern").items[1] == Item(1.0, 1.6, "HLL")
    assert "ap-gone" in read_entries(again.tiers)[1].flags


def test_labels_without_records_are_kept_and_never_trainable(run, first):
    again = run(without(relabelled(first, "dg-pattern", 1, "HLL"), "dg-confidence"))
    assert texts(again, "dg-pattern")[1] == "HLL"
    assert states(again) == [State.UNRECORDED] * 3


@pytest.mark.parametrize("name", ["dg-pattern", "dg-tones"])
def test_removing_a_whole_tier_is_no_verdict(run, first, name):
    assert read_entries(run(without(first, name)).tiers) == read_entries(first.tiers)


@pytest.mark.parametrize("force", [False, True])
@pytest.mark.parametrize(
    "own",
    [
        Tier("dg-pattern", (Item(0.2, 1.0, "LH"),)),
        Tier("dg-pattern", (Item(0.5, 0.5, "mine"),), is_points=True),
        Tier("dg-tones", (Item(0.5, 0.5, "H"),), is_points=True),
        Tier("dg-confidence", (Item(0.2, 1.0, "sure"),)),
    ],
)
def test_a_users_tier_with_one_of_our_names_is_refused(run, own, force):
    with pytest.raises(DualGlobError, match=f"tier 3 is named {own.name}.*Rename"):
        run(grid_of().with_tiers([own]), force=force)


def test_force_spares_blind_labels_and_a_users_own_dg_ap(run):
    grid = grid_of(Tier("dg-AP", APS), Tier("syllable", SYLLABLES), Tier("dg-blind", (Item(0.2, 1.0, "HH"),)))
    assert run(run(grid), force=True).tiers[:3] == grid.tiers


def test_derived_tiers_are_rebuilt_unless_edited(run):
    derived = run(grid_of(Tier("words", APS)))
    assert [each.name for each in derived.tiers] == ["words", "dg-AP", "dg-syllable", *OURS]
    assert "바" in texts(run(relabelled(derived, "words", 1, "바다를")), "dg-syllable")

    own = [Item(0.2, 0.6, "어머"), Item(0.6, 2.6, "니는 나무를 미워하나요")]
    again = run(edited(derived, "dg-AP", lambda _: own))
    assert list(tier(again, "dg-AP").items) == own
    assert spans(again) == spans(again, "dg-AP")
    assert run(again, force=True).tiers == derived.tiers

    syllables = relabelled(derived, "dg-syllable", 0, "오")
    assert tier(run(syllables), "dg-syllable") == tier(syllables, "dg-syllable")
    assert tier(run(derived, ap_tier="dg-AP"), "dg-AP") == tier(derived, "dg-AP")


def test_a_users_new_ap_tier_wins_over_ours(run):
    again = run(run(grid_of(Tier("words", APS))).with_tiers([Tier("AP", APS[:1])]))
    assert spans(again) == [(0.2, 1.0)]
    assert "dg-AP" not in [each.name for each in again.tiers]


def test_two_speakers_get_tiers_of_their_own(run):
    again = run(grid_of(Tier("민지 - AP", APS[:2]), Tier("B - AP", APS[2:])))
    assert [len(read_entries(again.tiers, prefix)) for prefix in ("민지 - ", "B - ", "")] == [2, 1, 0]


def test_only_the_selected_aps_are_labelled(run, first):
    assert read_entries(run(grid_of(), only=(1.0, 1.6)).tiers) == read_entries(first.tiers)[1:2]
    grid = moved(relabelled(first, "dg-pattern", 2, "HLL"), ["AP"], 1.0, 0.8)
    again = run(grid, only=(0.5, 0.5), force=True)
    assert spans(again) == spans(again, "AP")
    assert read_entries(again.tiers)[2] == read_entries(grid.tiers)[2]
    with pytest.raises(DualGlobError, match="no AP from"):
        run(first, only=(0, 0.2))
    with pytest.raises(DualGlobError, match="dg-tones has been removed"):
        run(without(first, "dg-tones"), only=(1.0, 1.6))


def test_aps_that_the_model_learned_from_are_flagged(model, audio, tmp_path):
    fingerprint = annotate_grid(audio, grid_of(), Settings()).aps[1].fingerprint
    (tmp_path / "m").write_bytes(model_to_bytes(replace(model, trained_on=frozenset({fingerprint}))))
    grid = annotate_grid(audio, grid_of(), Settings(model=tmp_path / "m")).grid
    assert ["trained-on" in entry.flags for entry in read_entries(grid.tiers)] == [False, True, False]


def test_decisions_mark_their_aps_and_move_their_points(run, first, model, audio):
    def decide(grid, *decisions):
        return apply_decisions(grid, decisions, audio, model.recipe.tracker, Settings())[0]

    decisions = Decision(0.2, 1.0), Decision(1.6, 2.6, "HLH")
    grid = decide(first, *decisions)
    accepted, other, changed = read_entries(grid.tiers)
    before = read_entries(first.tiers)
    assert (accepted.state, accepted.points, other) == (CHECKED, before[0].points, before[1])
    assert (changed.state, changed.label, changed.record.pattern) == (CHECKED, "HLH", before[2].label)
    assert [point.text for point in changed.points] == ["H", "L+", "H%"]
    assert decide(grid, *decisions).tiers == run(grid).tiers == grid.tiers
    for pattern in PATTERNS:
        points = read_entries(decide(first, Decision(0.2, 1.0, pattern)).tiers)[0].points
        assert tuple(point.text for point in points) == SYMBOLS[pattern]
    for wrong, cause in ((Decision(0, 0.1), "no annotated AP"), (Decision(0.2, 1.0, "HHH"), "16 patterns")):
        with pytest.raises(DualGlobError, match=cause):
            decide(first, wrong)


def test_an_unsure_boundary_tone_stays_until_a_person_changes_how_the_pattern_ends(model):
    silenced = sound()
    silenced.values[0, silenced.xs() > 2.39] = 0
    audio = Audio.from_praat(silenced)
    grid = annotate_grid(audio, grid_of(), Settings()).grid
    assert (texts(grid, "dg-pattern")[-1][-1], texts(grid, "dg-tones")[-1]) == ("L", "X%?")
    for pattern, tone in (None, "X%?"), ("HLL", "X%?"), ("LHLH", "H%"):
        decided = apply_decisions(grid, [Decision(1.6, 2.6, pattern)], audio, model.recipe.tracker, Settings())[0]
        assert read_entries(decided.tiers)[-1].boundary_tone == tone


def retyped_point(grid, number, symbol):
    def change(points):
        return [point._replace(text=symbol) if at == number else point for at, point in enumerate(points)]

    return edited(grid, "dg-tones", change)


def stands(grid, number):
    ap = read_annotated(grid, Settings()).aps[number]
    return ap.pattern, " ".join(tone.symbol for tone in ap.tones), "contradiction" in ap.flags


@pytest.mark.parametrize(
    ("label", "last_point", "expected", "told"),
    [
        ("LL", None, ("LL", "L La", False), "points now follow"),
        ("L +H HL%", None, ("LHH", "L +H HL%", False), "points now follow"),
        (None, "La", ("LHLL", "L +H L+ La", False), "label now follows"),
        (None, "L%", ("LHLL", "L +H L+ L%", False), "label now follows"),
        (None, "Ha?", ("LHLH", "L +H L+ Ha?", False), ""),
        (None, "X%?", ("LHLH", "L +H L+ X%?", False), ""),
        ("LHLL", "La", ("LHLL", "L +H L+ La", False), ""),
        ("HH", "La", ("HH", "L +H L+ La", True), "disagree"),
    ],
)
def test_label_and_points_agree_before_and_after_a_rerun(first, label, last_point, expected, told):
    grid = relabelled(first, "dg-pattern", 0, label) if label else first
    grid = retyped_point(grid, 3, last_point) if last_point else grid
    assert stands(grid, 0) == expected
    again = annotate_grid(Audio.from_praat(sound()), grid, Settings())
    pattern, points, is_flagged = stands(again.grid, 0)
    assert (pattern, points.replace("> ", ""), is_flagged) == expected
    assert [told in message for cause, message in again.doubts if cause == LABEL_AND_POINTS] == [True] * bool(told)
    assert read_entries(again.grid.tiers)[0].is_trainable != is_flagged
    assert annotate_grid(Audio.from_praat(sound()), again.grid, Settings()).grid.tiers == again.grid.tiers
    row = dict(zip(columns(), table_rows(again, Recording(Path(), None, "", "", ""))[0], strict=True))
    assert row["final_hz"] > 0 and (row["plus_h_hz"] is None) == (label == "LL")
