"""The entries for objects in memory, run in real Praat."""

import json
import re
import shutil
from itertools import islice
from pathlib import Path

import parselmouth
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from parselmouth.praat import call

from praat_dualglob.audio.sound import open_audio
from praat_dualglob.batch import annotate_files
from praat_dualglob.cli import main
from praat_dualglob.labels.reading import State, read_entries
from praat_dualglob.pipeline import annotate_grid
from praat_dualglob.plugin.messages import for_praat
from praat_dualglob.plugin.objects import edits_between
from praat_dualglob.provenance.record import RECORD_NAME
from praat_dualglob.review.journal import journal_key
from praat_dualglob.settings import Settings
from praat_dualglob.storage.text import TABLE_ENCODINGS, decode
from praat_dualglob.textgrid.grid import Grid, read_grid
from praat_dualglob.textgrid.praat import build_textgrid
from praat_dualglob.textgrid.tiers import Item, Tier
from tests.plugin.driving import PLAIN_FIGURE

WEATHER = "woman/weather.TextGrid"
AS_BEFORE = [
    'assert numberOfSelected () = 2 and selected ("TextGrid") = grid',
    "select all",
    "assert numberOfSelected () = 2",
]


def saving(praat, path):
    return f"selectObject: grid\nSave as binary file: {praat.quoted(path)}\nplusObject: sound"


@pytest.mark.parametrize("reader", ["Read from file", "Open long sound file"])
def test_the_object_gets_the_command_lines_tiers(praat, corpus, labelled_examples, tmp_path, reader):
    out = tmp_path / "out.TextGrid"
    said = praat.run(praat.opening(corpus / WEATHER, reader), praat.entry("annotate"), *AS_BEFORE, saving(praat, out))
    assert "weather: annotated 6 APs." in said
    assert read_grid(out).textgrid == read_grid(labelled_examples / WEATHER).textgrid


def test_a_sound_too_long_to_hand_over_whole(praat, corpus, tmp_path):
    """Labels, a review's points and a figure are the same from its parts as from the file."""
    path = corpus / WEATHER
    sound, grid = (parselmouth.read(str(path.with_suffix(suffix))) for suffix in (".wav", ".TextGrid"))
    parselmouth.Sound.concatenate([sound] * 14).save(str(path.with_suffix(".wav")), "WAV")
    call([grid.copy() for _ in range(14)], "Concatenate").save(str(path))
    results = []
    for reader in ("Read from file", "Open long sound file"):
        out, picture = tmp_path / "out.TextGrid", tmp_path / "figure.eps"
        praat.run(
            praat.opening(path, reader),
            praat.entry("annotate_options", "1", "", "", "", "pyin", 1, ""),
            saving(praat, out),
        )
        annotated = read_grid(out)
        entries = read_entries(annotated.tiers)
        praat.run(praat.opening(path, reader), praat.entry("annotate"), praat.asking_for_a_review())
        [state] = praat.home.rglob("*.journal")
        key = journal_key("", "", is_blind=False)
        lines = (f"\n{key}\t{each.start_s}\t{each.end_s}\t{each.label}\tHLL\t." for each in entries)
        state.with_suffix(".journal").write_text("".join(islice(lines, 2, None, 40)))
        said = praat.run(
            praat.opening(path, reader),
            f'removeObject: grid\ngrid = Read from file: {praat.quoted(out)}\nRename: "weather"\nplusObject: sound',
            praat.asking_for_a_review(ending=True),
            praat.entry("draw", 50, 54, "", 1, *PLAIN_FIGURE),
            *AS_BEFORE,
            saving(praat, out),
            f"Save as EPS file: {praat.quoted(picture)}",
        )
        assert "3 APs changed" in said
        results.append((annotated.tiers, read_grid(out).tiers, re.findall(".* L\n", picture.read_text("latin-1"))))
    assert results[0] == results[1]
    assert [len(entry.points) for entry in read_entries(results[0][1])[2::40]] == [3, 3, 3]


@pytest.mark.parametrize("encoding", ["try ISO Latin-1, then UTF-16", "UTF-8"])
def test_unsaved_edits_and_corrections_stay(praat, labelled, tmp_path, encoding):
    before, after = tmp_path / "before.TextGrid", tmp_path / "after.TextGrid"
    said = praat.run(
        f'Text writing preferences: "{encoding}"',
        'Text reading preferences: "try UTF-8, then MacRoman"',
        praat.opening(labelled / WEATHER),
        "selectObject: grid",
        'Set interval text: 5, 2, "LLH"',
        'Insert interval tier: 6, "x"',
        'Set tier name: 6, "내 메모"',
        """Set interval text: 6, 1, " ""a"" 'grid' " + newline$ + "exitScript: 1 \u1102\u1161 " """,
        'Insert point tier: 99, "AP"',
        saving(praat, before),
        praat.entry("annotate"),
        saving(praat, after),
    )
    assert "keeping your labels in 1." in said
    old, new = read_grid(before), read_grid(after)
    assert [tier.name for tier in new.tiers] == [tier.name for tier in old.tiers]
    for number in (1, 2, 3, 4, 5, 6, 9):
        assert call(new.textgrid, "Extract one tier", number) == call(old.textgrid, "Extract one tier", number)
    assert [entry.state for entry in read_entries(new.tiers)][:2] == [State.CHECKED, State.UNTOUCHED]


def test_from_words_alone(praat, corpus, tmp_path):
    path, out = corpus / WEATHER, tmp_path / "out.TextGrid"
    words = call(parselmouth.read(str(path)), "Extract one tier", 1)
    call(words, "Set tier name", 1, "words")
    words.save(str(path))
    praat.run(
        praat.opening(path),
        praat.entry("annotate"),
        praat.entry("draw", 0, 0, "", 1, *PLAIN_FIGURE),
        saving(praat, out),
    )
    annotate_files([path], Settings())
    assert read_grid(out).tiers == read_grid(path).tiers
    assert "dg-AP" in [tier.name for tier in read_grid(out).tiers]


def test_a_sound_that_starts_late_and_two_speakers(praat, corpus, labelled_examples, tmp_path):
    out = tmp_path / "out.TextGrid"
    praat.run(
        praat.opening(corpus / WEATHER),
        "for each from sound to grid\nselectObject: each\nShift times by: 100\nendfor",
        'Duplicate tier: 1, 5, "x"\nDuplicate tier: 2, 6, "x"',
        'Set tier name: 1, "민지 - AP"\nSet tier name: 2, "민지 - syllable"',
        'Set tier name: 5, "B - AP"\nSet tier name: 6, "B - syllable"',
        "plusObject: sound",
        praat.entry("annotate"),
        saving(praat, out),
    )
    expected = read_entries(read_grid(labelled_examples / WEATHER).tiers)
    for prefix in ("민지 - ", "B - "):
        entries = read_entries(read_grid(out).tiers, prefix)
        assert [entry.label for entry in entries] == [entry.label for entry in expected]
        assert entries[0].points[0].start_s == pytest.approx(100 + expected[0].points[0].start_s, abs=0.011)


def test_options_reach_the_tool_and_last_for_that_recording(praat, corpus, tmp_path):
    first, second = tmp_path / "first.TextGrid", tmp_path / "second.TextGrid"
    path = corpus / WEATHER
    grid = parselmouth.read(str(path))
    call(grid, "Set tier name", 1, '내 "구"')
    grid.save(str(path))
    said = praat.run(
        praat.opening(path),
        praat.entry("annotate_options", '내 "구"', "2", "", "", "praat", 0, ""),
        saving(praat, first),
        praat.entry("annotate"),
        saving(praat, second),
    )
    assert 'recorded settings: --ap-tier "내 "구"" --syllable-tier 2 --pitch praat --ignore-text.' in said
    annotate_files([path], Settings(ap_tier='내 "구"', syllable_tier="2", pitch="praat", ignore_text=True))
    assert read_grid(first).textgrid == read_grid(second).textgrid == read_grid(path).textgrid


@pytest.mark.parametrize(
    ("fault", "message"),
    [
        ("tier", "Tiers here: 1 구, 2 syllable, 3 pattern, 4 boundary. Name one with --ap-tier"),
        ("model", "not a praat-dualglob model"),
        ("python", "Python did not start, or did not finish: /no/such/python"),
    ],
)
def test_a_failure_says_why_and_changes_nothing(praat, corpus, fault, message):
    if fault == "python":
        (praat.plugin / "python.txt").write_bytes(for_praat("/no/such/python"))
    model = (corpus / WEATHER).with_suffix(".wav") if fault == "model" else ""
    entry = praat.entry("annotate_options", "", "", "", "", "pyin", 1, model)
    rename = 'selectObject: grid\nSet tier name: 1, "구"\nplusObject: sound' if fault == "tier" else ""
    opening = praat.opening(corpus / WEATHER), rename
    said = praat.run(
        *opening,
        'selectObject: grid\ncopy = Copy: "copy"\nselectObject: sound, grid',
        f"nocheck {entry}",
        "assert objectsAreIdentical (grid, copy)\nremoveObject: copy",
        *AS_BEFORE,
        entry,
        fails=True,
    )
    assert message in said
    assert ('--ap-tier is the field "AP tier"' in said) == (fault == "tier")


def test_the_figure_prints_marks_as_they_are(praat, labelled, tmp_path):
    picture = tmp_path / "figure.eps"
    praat.run(
        praat.opening(labelled / WEATHER),
        'selectObject: grid\nSet interval text: 5, 2, "x_y%#z"\nplusObject: sound',
        "Red\nDashed line\nLine width: 4\nbefore$ = Picture info",
        praat.entry("draw", 0, 0, "", 1, *PLAIN_FIGURE),
        *AS_BEFORE,
        "after$ = Picture info",
        'assert left$ (after$, index (after$, "Axis")) = left$ (before$, index (before$, "Axis"))',
        f"Save as EPS file: {praat.quoted(picture)}",
    )
    drawn = picture.read_text("latin-1")
    shown = "".join(re.findall(r"\((.*)\) show", drawn))
    assert "x_y%#z" in shown
    assert shown.count("L%") == 2
    assert "Time" in shown
    assert "Italic" not in drawn
    assert drawn.count(" L\n") > 250  # the curve


def test_nothing_to_draw(praat, corpus, labelled_examples):
    assert "Annotate first" in praat.run(
        praat.opening(corpus / WEATHER), praat.entry("draw", 0, 0, "", 1, *PLAIN_FIGURE), fails=True
    )
    opening = praat.opening(labelled_examples / WEATHER)
    assert "no annotated AP" in praat.run(opening, praat.entry("draw", 0, 0.2, "", 1, *PLAIN_FIGURE), fails=True)


@st.composite
def tiers(draw):
    found = []
    for name in draw(st.lists(st.sampled_from("abp"), min_size=1, max_size=4)):
        times = sorted(draw(st.sets(st.integers(0, 9), max_size=6)))
        items = [Item(at, at + (name != "p"), draw(st.sampled_from(["", "x", "y"]))) for at in times]
        found.append(Tier(name, tuple(items), is_points=name == "p"))
    return Grid.from_praat(build_textgrid(found, 0, 10))


@settings(max_examples=60, deadline=None, derandomize=True)
@given(tiers(), tiers())
def test_edits_turn_any_grid_into_any_other(old, new):
    commands = {
        "text": ("Set interval text", "at", "text"),
        "boundary": ("Insert boundary", "at"),
        "point": ("Insert point", "at", "text"),
        "remove boundary": ("Remove left boundary", "at"),
        "remove point": ("Remove point", "at"),
        "interval tier": ("Insert interval tier", "text"),
        "point tier": ("Insert point tier", "text"),
        "remove tier": ("Remove tier",),
    }
    textgrid = old.textgrid.copy()
    call(textgrid, "Insert point tier", 1, "own")  # Praat keeps one tier at least, as a user's grid does.
    for row in edits_between(old, new):
        command, *names = commands[row["kind"]]
        call(textgrid, command, row["tier"] + 1, *(row[name] for name in names))
    call(textgrid, "Remove tier", 1)
    assert Grid.from_praat(textgrid).textgrid == new.textgrid


@pytest.mark.parametrize("is_copied", [False, True])
def test_a_grid_opened_by_itself_keeps_the_settings_of_its_corpus(praat, corpus, tmp_path, monkeypatch, is_copied):
    if is_copied:
        monkeypatch.setenv("XDG_DATA_HOME", str(praat.home / ".local" / "share"))
    model = tmp_path / "far" / "away" / "mine.safetensors"
    model.parent.mkdir(parents=True)
    model.write_bytes((Path(__file__).parents[1] / "data" / "stored" / "format-1-default-lr.safetensors").read_bytes())
    assert main(["annotate", str(corpus), "--ignore-text", "--speaker", "folder", "--model", str(model)]) == 0
    path = corpus / WEATHER
    if is_copied:
        shutil.copy(path.with_suffix(".wav"), tmp_path)
        path = Path(shutil.copy(path, tmp_path))
    same, plain = tmp_path / "same.TextGrid", tmp_path / "plain.TextGrid"
    steps = praat.entry("annotate"), saving(praat, same), praat.entry("annotate_defaults"), praat.entry("annotate")
    said = praat.run(praat.opening(path), *steps, saving(praat, plain))
    assert said.count("Using the recorded settings: --ignore-text --model") == 1
    assert read_grid(same).tiers == read_grid(path).tiers
    assert read_grid(plain).tiers == tiers_by_default(path)


def tiers_by_default(path):
    return annotate_grid(open_audio(path.with_suffix(".wav")), read_grid(path), Settings()).grid.tiers


def test_a_grid_of_the_first_release_takes_the_settings_recorded_beside_it(praat, corpus):
    annotate_files([corpus], Settings())
    record = json.loads((corpus / RECORD_NAME).read_bytes())
    record["runs"][0] |= {"version": "0.1.0", "use_text": False}
    (corpus / RECORD_NAME).write_text(json.dumps(record))
    assert "recorded settings: --ignore-text." in praat.run(praat.opening(corpus / WEATHER), praat.entry("annotate"))


@pytest.mark.parametrize("reader", ["Read from file", "Open long sound file"])
def test_a_sound_alone_with_its_text(praat, corpus, tmp_path, reader):
    out, text = tmp_path / "out.TextGrid", '우리 "아들이" 학교에서 노래를 배웁니다.'
    said = praat.run(
        f"{reader}: {praat.quoted(corpus / 'man' / 'school.wav')}",
        praat.entry("annotate_text", text),
        'grid = selected ("TextGrid")',
        f"selectObject: grid\nSave as text file: {praat.quoted(out)}",
    )
    assert "school: annotated 5 APs." in said
    tiers = {tier.name: [item.text for item in tier.items] for tier in read_grid(out).tiers}
    assert (tiers["sentence"], tiers["dg-word"]) == ([text], text.split())
    assert tiers["dg-pattern"] == ["LH", "LHH", "HHLH", "LLH", "LHLL"]


def test_a_figure_in_semitones_over_a_spectrogram(praat, labelled, tmp_path):
    picture = tmp_path / "figure.prapic"
    for reader in ("Read from file", "Open long sound file"):
        entry = praat.entry("draw", 0.3, 0.81, "", 1, "semitones re 100 Hz", 4, 22, 1, 1, "AP")
        praat.run(
            praat.opening(labelled / WEATHER, reader), entry, f"Save as praat picture file: {praat.quoted(picture)}"
        )
        drawn = picture.read_bytes()
        assert b"F0 (st re 100 Hz)" in drawn and b"naeireun" in drawn and len(drawn) > 100_000
    assert "real Highest_pitch 22" in (praat.plugin / "form_draw.praat").read_text("utf-16")


@pytest.mark.parametrize(
    ("edit", "ways"),
    [
        ("", ["probe"]),
        ("Set value at sample number: 1, 5000, 0.123", ["probe", "raw", "parts"]),
        ("Reverse", ["probe", "raw", "parts"]),
        ("Multiply: 4", ["probe", "parts"]),
    ],
)
def test_a_long_sound_is_read_from_its_file_only_while_it_is_the_same(praat, corpus, tmp_path, edit, ways):
    path, saved = corpus / WEATHER, tmp_path / "edited.Sound"
    sound, grid = (parselmouth.read(str(path.with_suffix(suffix))) for suffix in (".wav", ".TextGrid"))
    parselmouth.Sound.concatenate([sound] * 9).save(str(path.with_suffix(".wav")), "WAV")
    call([grid.copy() for _ in range(9)], "Concatenate").save(str(path))
    script = praat.plugin / "tool.praat"
    tell = f"appendFileLine: {praat.quoted(tmp_path / 'requests')}, replace$ (.more$, newline$, tab$, 0)\n"
    script.write_text(script.read_text().replace("    @watch: .stem$\n", f"    {tell}    @watch: .stem$\n"))
    change = ("selectObject: sound", edit, f"Save as binary file: {praat.quoted(saved)}", "plusObject: grid")
    praat.run(praat.opening(path), *change, praat.entry("annotate"), saving(praat, tmp_path / "out.TextGrid"))
    marks = {"sound_info": "probe", "raw_samples": "raw", "has_parts": "parts"}
    requests = decode((tmp_path / "requests").read_bytes(), TABLE_ENCODINGS)[0].splitlines()
    assert [way for line in requests for mark, way in marks.items() if mark in line] == ways
    expected = annotate_grid(open_audio(saved), read_grid(path), Settings()).grid
    assert read_grid(tmp_path / "out.TextGrid").tiers[:-1] == expected.tiers[:-1]


def test_a_grid_that_praat_has_garbled_is_refused_but_western_letters_are_not(praat, corpus):
    path = corpus / WEATHER
    grid = read_grid(path)
    text = grid.raw.decode(grid.form.text.encoding).lstrip("\ufeff")
    path.write_bytes(text.encode("cp949"))
    assert "without saving" in praat.run(praat.opening(path), praat.entry("annotate"), fails=True)
    path.write_bytes(re.sub("[가-힣]", "né", text).encode("latin_1"))
    assert "annotated 6 APs" in praat.run(praat.opening(path), praat.entry("annotate"))
