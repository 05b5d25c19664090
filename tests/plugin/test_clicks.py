"""Real clicks in Praat's windows."""

import json

from parselmouth.praat import call

from praat_dualglob.cli import main
from praat_dualglob.ktobi.patterns import SYMBOLS
from praat_dualglob.labels.reading import State, read_entries
from praat_dualglob.review.journal import read_journal
from praat_dualglob.textgrid.grid import read_grid
from tests.plugin.driving import IN_ORDER, Reviewer, choose, press

WEATHER = "woman/weather.TextGrid"


def grid_now(screen, tmp_path):
    """The TextGrid in Praat. Also checks that the list holds only the two objects that were opened."""
    path = screen.praat.quoted(tmp_path / "now.TextGrid")
    screen.send(
        "select all",
        "assert numberOfSelected () = 2",
        "selectObject: 2",
        f"Save as binary file: {path}",
        "plusObject: 1",
    )
    assert screen.praat.leftovers() == []
    return read_grid(tmp_path / "now.TextGrid")


def pitch_settings(screen, tmp_path):
    screen.send("editor: 2", "info$ = Editor info", f"writeFile: {screen.praat.quoted(tmp_path / 'info')}, info$")
    return [line for line in (tmp_path / "info").read_text().splitlines() if line.startswith("Pitch")]


def symbols(entry):
    return " ".join(point.text for point in entry.points)


def test_annotate_then_review_in_the_editor(screen, praat, corpus, labelled_examples, tmp_path):
    screen.start(praat.opening(corpus / WEATHER), "View & Edit")
    editor = screen.window("TextGrid weather")
    press(screen, "annotate")
    screen.window("Praat Info")
    annotated, own_view = grid_now(screen, tmp_path), pitch_settings(screen, tmp_path)
    assert annotated.textgrid == read_grid(labelled_examples / WEATHER).textgrid

    choose(screen, editor, "review")
    reviewer = Reviewer(screen)
    reviewer.question()
    assert pitch_settings(screen, tmp_path) != own_view
    reviewer.press("stop")
    screen.ended()
    assert pitch_settings(screen, tmp_path) == own_view

    screen.launch("selectObject: 1, 2", praat.entry("review_options", *IN_ORDER))
    reviewer.press("ok", second=True)
    reviewer.press("back")
    reviewer.press("ok")  # which takes that change back
    reviewer.press("ok", second=True)
    reviewer.press("skip")
    reviewer.press("ok", ending="another")
    reviewer.press("ok")  # HLH%
    reviewer.question()
    screen.send("editor: 2", "Close")
    reviewer.press("skip")
    screen.window("TextGrid weather", other_than=[editor])
    reviewer.press("ok", ending="HL%", phrasings=2)  # HHLL cannot end so, and the same AP is shown again.
    reviewer.press("stop")
    screen.ended()

    before, after = (read_entries(grid.tiers) for grid in (annotated, grid_now(screen, tmp_path)))
    assert [entry.state is State.CHECKED for entry in after] == [True, True, False, True, False, True]
    assert (after[0].label, after[0].points) == (before[0].label, before[0].points)
    assert (after[1].label, len(after[1].points)) == (before[1].record.runner_up, len(SYMBOLS[after[1].label]))
    assert (after[3].label, symbols(after[3])) == ("HLH", "H L+ > > HLH%")
    assert (after[5].label, symbols(after[5])) == ("HHLH", "H +H L+ > HL%")


def test_a_folders_edits_splits_and_joins_are_in_the_file_at_the_next_click(screen, praat, labelled):
    path = labelled / WEATHER
    before = read_grid(path)
    screen.start()
    screen.launch(praat.entry("review_folder", path.parent, "file by file", "", "내일", "", "", "anywhere"))
    reviewer = Reviewer(screen)
    reviewer.press("ok", phrasing=1)
    reviewer.question()
    assert read_grid(path).tiers[0].items[0] == (0.3, 1.15, "내일은 비가")
    assert read_entries(read_grid(path).tiers)[0].end_s == 1.15
    reviewer.press("ok", phrasing=1, phrasings=4)
    reviewer.question()
    assert read_grid(path).textgrid == before.textgrid

    screen.send(
        'selectObject: "TextGrid review_copy"', 'Set interval text: 5, 2, "LL"', 'Set interval text: 4, 1, "메모"'
    )
    reviewer.press("ok")
    reviewer.question()
    screen.kill()
    after = read_grid(path)
    first = read_entries(after.tiers)[0]
    assert (first.label, symbols(first), first.state) == ("LL", "L La", State.CHECKED)
    assert after.tiers[3].items[0].text == "메모"


def test_an_open_grids_edits_and_corrected_pitch_survive_a_crash(screen, praat, labelled, tmp_path):
    path = labelled / WEATHER
    screen.start(praat.opening(path))
    screen.launch(praat.entry("review_options", *IN_ORDER))
    reviewer = Reviewer(screen)
    reviewer.press("ok", phrasing=2)
    screen.window("PitchTier")
    reviewer.question()
    falling = 'Formula: "if x < 0.81 then 290 - 260 * (x - 0.3) else self fi"'
    screen.send('selectObject: "PitchTier pitch_of_the_model"', falling)
    reviewer.press("ok")
    reviewer.question()
    screen.send("selectObject: 2", 'Set interval text: 4, 1, "메모"')
    reviewer.press("skip")
    reviewer.question()
    screen.kill()

    screen.start(praat.opening(path))
    press(screen, "review")
    Reviewer(screen).press("stop")
    screen.ended()
    grid = grid_now(screen, tmp_path)
    assert (grid.tiers[3].items[0].text, grid.tiers[-1].name, len(grid.tiers[-1].items)) == ("메모", "dg-pitch", 1)
    assert read_entries(read_grid(path).tiers)[0].label[-1] == "H"
    assert read_entries(grid.tiers)[0].label in ("HL", "HLL", "HHL")
    path.write_bytes(grid.to_bytes())
    assert main(["annotate", str(path)]) == 0
    assert read_grid(path).textgrid == grid.textgrid
    assert not list(praat.home.rglob("*.TextGrid"))


def test_selected_aps_in_an_editor_with_a_long_sound(screen, praat, labelled, tmp_path):
    screen.start(
        praat.opening(labelled / WEATHER, "Open long sound file"),
        'View & Edit\nselectObject: grid\nInsert boundary: 1, 1.49\nSet interval text: 1, 5, "지만"',
        'Insert boundary: 1, 3.47\nSet interval text: 1, 10, "져요"',
        "selectObject: sound\neditor: grid\nSelect: 1.2, 1.9\nendeditor",
    )
    choose(screen, screen.window("TextGrid weather"), "selected")
    screen.until(praat.leftovers)
    starts_s = [round(entry.start_s, 2) for entry in read_entries(grid_now(screen, tmp_path).tiers)]
    assert starts_s == [0.3, 0.81, 1.15, 1.49, 2.28, 2.79, 3.13]
    assert "Praat Info" not in screen.windows().values()


def test_a_failure_is_a_dialog(screen, praat, corpus, tmp_path):
    screen.start(praat.opening(corpus / WEATHER))
    press(screen, "review")
    screen.until(screen.has_dialog)
    assert praat.leftovers() == []


def test_objects_removed_during_a_review(screen, praat, labelled, tmp_path):
    screen.start(praat.opening(labelled / WEATHER))
    screen.launch(praat.entry("blind", 3, 1))
    reviewer = Reviewer(screen)
    reviewer.question()
    screen.send('removeObject: "TextGrid blind_copy"')
    reviewer.label_blind("HH")
    reviewer.question()
    screen.send('selectObject: "TextGrid blind_copy"', "removeObject: 1")
    reviewer.label_blind("HH")
    screen.until(screen.has_dialog)
    [journal] = praat.home.rglob("*.journal")
    assert [verdict.chosen for verdict in read_journal(journal)] == ["HH", "HH"]


def test_the_form_as_it_opens(screen, praat, corpus, labelled_examples, tmp_path):
    screen.start(praat.opening(corpus / WEATHER))
    press(screen, "options")
    form = screen.window("Annotate AP tones")
    screen.click(form, 465, screen.size(form)[1] - 36)
    screen.window("Praat Info")
    assert grid_now(screen, tmp_path).textgrid == read_grid(labelled_examples / WEATHER).textgrid


def test_an_open_grids_decisions_survive_a_crash(screen, praat, labelled, tmp_path):
    screen.start(praat.opening(labelled / WEATHER))
    screen.launch(praat.entry("review_options", *IN_ORDER))
    reviewer = Reviewer(screen)
    reviewer.press("ok", second=True)
    reviewer.question()
    screen.kill()

    screen.start(praat.opening(labelled / WEATHER))
    screen.launch(praat.entry("blind", 1, 1))
    Reviewer(screen).label_blind("HH")
    screen.ended()
    grid = grid_now(screen, tmp_path)
    first = read_entries(grid.tiers)[0]
    assert (first.label, first.state) == (first.record.runner_up, State.CHECKED)
    assert (grid.tiers[-1].name, [item.text for item in grid.tiers[-1].items]) == ("dg-blind", ["HHa"])


def test_a_folders_sound_is_shifted_to_its_grid(screen, praat, labelled):
    for path in labelled.glob("*/*.TextGrid"):
        textgrid = read_grid(path).textgrid
        call(textgrid, "Shift times by", 10)
        textgrid.save(str(path))
    screen.start()
    screen.launch(praat.entry("review_folder", labelled, *IN_ORDER))
    Reviewer(screen).question()
    start = praat.home / "start.txt"
    screen.send(
        "select all",
        'selectObject: selected ("Sound")',
        "start = Get start time",
        f"writeFile: {praat.quoted(start)}, start",
    )
    assert float(start.read_text()) == 10
    screen.kill()


def test_a_cp949_folder_a_crash_and_a_blind_sample(screen, praat, labelled, tmp_path):
    paths = sorted(labelled.glob("*/*.TextGrid"))
    before = [read_grid(path) for path in paths]
    for path, grid in zip(paths, before, strict=True):
        path.write_bytes(grid.raw.decode(grid.form.text.encoding).lstrip("\ufeff").encode("cp949"))
    screen.start()
    screen.launch(praat.entry("review_folder", labelled, *IN_ORDER))
    reviewer = Reviewer(screen)
    reviewer.press("ok")
    reviewer.press("ok", second=True)
    reviewer.question()
    shown = tmp_path / "shown.TextGrid"
    screen.send('selectObject: "TextGrid review_copy"', f"Save as binary file: {praat.quoted(shown)}")
    assert read_grid(shown).textgrid in [grid.textgrid for grid in before]
    screen.kill()
    assert praat.leftovers() == []

    screen.start()
    screen.launch(praat.entry("blind_folder", labelled, 3, 7))
    reviewer = Reviewer(screen)
    reviewer.question()
    screen.send(
        'selectObject: "TextGrid blind_copy"',
        f"Save as binary file: {praat.quoted(shown)}",
        'Set interval text: 1, 1, "x"',
    )
    assert [tier.name for tier in read_grid(shown).tiers] == ["AP", "syllable", "pattern", "boundary"]
    for phrasing in (0, 0, 1):
        reviewer.label_blind("HH", phrasing=phrasing)
    screen.ended()
    screen.send("select all", 'assert numberOfSelected () = 1 and startsWith (selected$ ("TextGrid"), "edited_copy")')

    after = [read_grid(path) for path in paths]
    assert [grid.tiers[:4] for grid in after] == [grid.tiers[:4] for grid in before]
    assert {grid.form.text.encoding for grid in after} == {"cp949"}
    checked = [entry for grid in after for entry in read_entries(grid.tiers) if entry.is_checked]
    assert sorted(entry.label == entry.record.pattern for entry in checked) == [False, True]
    assert main(["evaluate", str(labelled), "--reference-tier", "dg-blind", "--json", str(tmp_path / "s.json")]) == 0
    scores = json.loads((tmp_path / "s.json").read_text("utf-8"))
    assert (scores["accuracy"]["total"], scores["span_and_pattern"]["total"]) == (2, 3)
    assert "Span and pattern right" in praat.run(praat.entry("score", labelled))
