"""What a review shows and writes, with the journal written as Praat's script writes it."""

import shutil
from dataclasses import replace

import pytest
from parselmouth.praat import call

from praat_dualglob.batch import Wanted, annotate_files
from praat_dualglob.errors import DualGlobError
from praat_dualglob.labels.reading import BLIND_TIER, State, named_tier, read_entries
from praat_dualglob.plugin.messages import Request
from praat_dualglob.plugin.review import JOURNAL_NAME, review_folder
from praat_dualglob.settings import Settings
from praat_dualglob.textgrid.grid import read_grid
from praat_dualglob.textgrid.tiers import Item, Tier

WEATHER = "woman/weather.TextGrid"


def ask(folder, **fields):
    rows = review_folder(Request(folder.parent / "plugin" / "job-1", {"folder": str(folder), **fields}))
    said = "\n".join(row["text"] for row in rows if row["kind"] == "info")
    return [row for row in rows if row["kind"] == "step"], said


def click(folder, step, chosen, *, encoding="ascii"):
    cells = step["key"], step["start"], step["end"], step.get("label", ""), chosen, "."
    with (folder / JOURNAL_NAME).open("a", encoding=encoding) as journal:
        journal.write("\n" + "\t".join(map(str, cells)))


def in_weather(steps):
    return sorted((step for step in steps if step["file"].endswith("weather.TextGrid")), key=lambda step: step["start"])


def entries(path, prefix=""):
    return read_entries(read_grid(path).tiers, prefix)


def edit(path, *commands):
    textgrid = read_grid(path).textgrid
    for command in commands:
        call(textgrid, *command)
    textgrid.save(str(path))


@pytest.mark.parametrize("encoding", ["ascii", "utf-16"])
def test_least_confident_first_and_on_from_there(labelled, encoding):
    steps, _ = ask(labelled)
    by_place = {(p.parent.name + "/" + p.name, e.start_s): e for p in labelled.glob("*/*.TextGrid") for e in entries(p)}
    sureness = {at: entry.record.confidence * entry.record.boundary_confidence for at, entry in by_place.items()}
    assert [sureness[step["file"], step["start"]] for step in steps] == sorted(sureness.values())
    first, _, third, *_ = in_weather(steps)
    click(labelled, first, "HH", encoding=encoding)
    click(labelled, first, first["label"], encoding=encoding)
    click(labelled, third, "LLH", encoding=encoding)
    with (labelled / JOURNAL_NAME).open("a", encoding=encoding) as journal:
        journal.write(f"\n{steps[0]['key']}\t{steps[0]['start']}\t{steps[0]['end']}\tLH\tL")  # cut short by a crash

    rest, said = ask(labelled)
    assert "1 AP accepted, 1 AP changed" in said
    assert rest == [step for step in steps if step not in (first, third)]
    after = entries(labelled / WEATHER)
    assert [entry.state is State.CHECKED for entry in after] == [True, False, True, False, False, False]
    assert after[0].points == by_place[WEATHER, first["start"]].points
    assert (after[2].label, [point.text for point in after[2].points][:2]) == ("LLH", ["L", "L+"])
    assert ask(labelled, ending="1") == ([], "")
    assert not (labelled / JOURNAL_NAME).exists()


def test_a_sound_is_shown_where_its_grid_starts(labelled):
    edit(labelled / WEATHER, ("Shift times by", 10))
    rows = review_folder(Request(labelled.parent / "plugin" / "job-1", {"folder": str(labelled)}))
    shifts_s = {row["file"]: row["at"] for row in rows if "sound" in row}
    assert shifts_s.pop(WEATHER) == pytest.approx(10)
    assert set(shifts_s.values()) == {0}


def test_a_file_that_changed_meanwhile(labelled):
    steps = in_weather(ask(labelled)[0])
    for step in steps[:4]:
        click(labelled, step, "LL")
    edit(
        labelled / WEATHER,
        ("Set interval text", 4, 1, "a note"),
        ("Set interval text", 5, 2, "HHL"),
        ("Insert boundary", 1, 1.49),
        ("Set interval text", 1, 5, "지만"),
    )
    annotate_files([labelled], Settings())
    _, said = ask(labelled, ending="1")
    assert "2 APs changed" in said
    assert 'LL at 0.300 s was not written: the label has since been changed to "HHL"' in said
    assert "LL at 1.150 s was not written: that AP has been moved, split or merged" in said
    after = entries(labelled / WEATHER)
    assert [entry.label if entry.is_checked else "" for entry in after] == ["HHL", "LL", "", "", "LL", "", ""]
    assert read_grid(labelled / WEATHER).tiers[3].items[0].text == "a note"


def test_decisions_wait_while_their_file_cannot_be_saved(labelled):
    click(labelled, in_weather(ask(labelled)[0])[0], "LL")
    (labelled / WEATHER).chmod(0o444)
    assert "decisions wait" in ask(labelled, ending="1")[1]
    (labelled / WEATHER).chmod(0o644)
    moved = labelled.rename(labelled.with_name("moved"))
    assert "1 AP changed" in ask(moved / "woman", ending="1")[1]
    assert entries(moved / WEATHER)[0].label == "LL"
    assert not list(moved.rglob(JOURNAL_NAME))


def test_copies_are_reviewed_with_the_tiers_and_sounds_on_record(corpus, tmp_path):
    for path in corpus.glob("*/*.TextGrid"):
        edit(path, ("Set tier name", 1, "mine"))
    out = tmp_path / "out"
    annotate_files([corpus], Settings(ap_tier="mine"), Wanted(out))
    first = in_weather(ask(out)[0])[0]
    assert first["text"] == "내일은"
    click(out, first, "LLH")
    ask(out, ending="1")
    assert [point.text for point in entries(out / WEATHER)[0].points] == ["L", "L+", "Ha"]


def test_each_speaker_has_their_own_tiers(corpus):
    shutil.rmtree(corpus / "man")
    grid = read_grid(corpus / WEATHER)
    doubled = [replace(tier, name=f"{name} - {tier.name}") for name in "갑을" for tier in grid.tiers[:2]]
    (corpus / WEATHER).write_bytes(grid.with_tiers(doubled, remove=[1, 2]).to_bytes())
    annotate_files([corpus / WEATHER], Settings())
    steps, said = ask(corpus)
    assert "Left out of the review: 3 files." in said
    click(corpus, next(step for step in steps if step["text"] == "을 - 내일은"), "LL")
    blind = ask(corpus, sample_size="12", seed="1")[0]
    click(corpus, next(step for step in blind if step["text"] == "갑 - 비가"), "HH")
    ask(corpus, ending="1")
    assert [entries(corpus / WEATHER, prefix)[0].is_checked for prefix in ("갑 - ", "을 - ")] == [False, True]
    assert [item.text for item in named_tier(read_grid(corpus / WEATHER).tiers, "갑 - ", BLIND_TIER).items] == ["HH"]


def test_a_blind_sample_is_reproducible_and_tells_nothing(labelled):
    steps, _ = ask(labelled, sample_size="6", seed="1")
    assert ask(labelled, sample_size="9", seed="1")[0][:6] == steps != ask(labelled, sample_size="6", seed="2")[0]
    assert {name for step in steps for name in step} == {"kind", "key", "start", "end", "text", "file"}
    rows = review_folder(
        Request(labelled.parent / "plugin/job-1", {"folder": str(labelled), "sample_size": "6", "seed": "1"})
    )
    copies = [row["text"] for row in rows if row["kind"] == "copy"]
    assert copies
    assert not any("dg-" in copy for copy in copies)
    for step in steps[:2]:
        click(labelled, step, "LH")
    assert ask(labelled, sample_size="6", seed="1")[0] == steps[2:]


def test_a_blind_label_is_never_rewritten(labelled):
    first, second, *_ = in_weather(ask(labelled, sample_size="27", seed="1")[0])
    click(labelled, first, "LH")
    click(labelled, second, "LH")
    mine = Item(first["start"], first["end"], "HH")
    (labelled / WEATHER).write_bytes(read_grid(labelled / WEATHER).with_tiers([Tier(BLIND_TIER, (mine,))]).to_bytes())
    assert "dg-blind has a label there already" in ask(labelled, ending="1")[1]
    assert read_grid(labelled / WEATHER).tiers[-1].items == (mine, Item(second["start"], second["end"], "LH"))


def test_nothing_to_review(corpus):
    with pytest.raises(DualGlobError, match="Annotate first"):
        ask(corpus)
    assert not (corpus / JOURNAL_NAME).exists()


@pytest.mark.parametrize(
    ("fields", "texts"),
    [
        ({"speaker": "WOMAN", "text": "파래 져"}, ["파래져요"]),
        ({"speaker": "man", "text": "파래"}, []),
        ({"text": "파래", "pattern_or_boundary_tone": "l%", "position": "3"}, ["파래져요"]),
        ({"text": "파래", "pattern_or_boundary_tone": "LH"}, []),
        ({"text": "파래", "position": "2"}, []),
        ({"text": "파래", "flag": "halving"}, []),
    ],
)
def test_the_queue_is_filtered(labelled, fields, texts):
    assert [step["text"] for step in ask(labelled, **fields)[0]] == texts


def test_file_by_file(labelled):
    places = [(step["file"], step["start"]) for step in ask(labelled, order="2")[0]]
    assert places == sorted(places) and len(places) == 27


@pytest.mark.parametrize(
    ("chosen", "label", "points", "told"),
    [
        ("HHLH", "HHLH", "H +H L+ H%", "L% became H%"),
        ("HHLL LH%", "HHLH", "H +H L+ > LH%", "HHLL became HHLH"),
        ("HHLL inside", "HHLL", "H +H L+ La", ""),
        ("LHL H%", "LHL", "L +H H%", "disagree"),
    ],
)
def test_pattern_and_boundary_tone_never_part_in_silence(labelled, chosen, label, points, told):
    last = in_weather(ask(labelled)[0])[-1]
    click(labelled, last, chosen)
    steps, said = ask(labelled)
    entry = entries(labelled / WEATHER)[-1]
    assert (entry.label, " ".join(point.text for point in entry.points)) == (label, points)
    assert told in said and ("at 3.130 s" in said) == bool(told)
    assert ("contradiction" in entry.flags) == (steps[0]["start"] == last["start"]) == (told == "disagree")


def test_edits_never_overwrite_a_file_that_changed_meanwhile(labelled, tmp_path):
    step, stem = in_weather(ask(labelled)[0])[0], tmp_path / "plugin/job-1"
    stem.parent.mkdir()
    shown = read_grid(labelled / WEATHER)
    shown.textgrid.save(str(stem.with_suffix(".grid")), "BINARY")
    edit(labelled / WEATHER, ("Set interval text", 4, 1, "a colleague's note"))
    theirs = (labelled / WEATHER).read_bytes()
    fields = {name: str(step[name]) for name in ("key", "start", "end")} | {"edited": "1", "base": shown.digest}
    with pytest.raises(DualGlobError, match="still in the TextGrid review_copy"):
        review_folder(Request(stem, fields | {"folder": str(labelled)}))
    assert (labelled / WEATHER).read_bytes() == theirs
