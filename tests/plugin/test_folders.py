"""The entries for whole folders, run in real Praat."""

import shutil

import pytest

from praat_dualglob.model.files import read_recipe
from praat_dualglob.plugin.installing import is_current

OPTIONS = ("", "", "", "", "pyin", 1, "")
IN_PLACE, COPIES = "these TextGrids (with backups)", "copies in a new folder"


def grids(folder):
    return {path.relative_to(folder): path.read_bytes() for path in folder.glob("[mw]*/*.TextGrid")}


def test_annotate_in_place_and_report(praat, corpus, labelled_examples):
    (corpus / "bad.TextGrid").write_text("nonsense")
    shutil.copy(corpus / "man/coffee.wav", corpus / "bad.wav")
    browser = praat.home.parent / "browser"
    browser.write_text('#!/bin/sh\necho "$1" > "$HOME/opened"\n')
    browser.chmod(0o755)
    praat.environment["BROWSER"] = str(browser)
    said = praat.run(
        praat.entry("annotate_folder", corpus, 0, IN_PLACE, 1, "not given", *OPTIONS),
        praat.entry("report", corpus, 1, "", "", ""),
    )
    assert "Annotated 27 APs in 6 files." in said
    assert "1 file failed and stayed as before:\nbad.TextGrid: " in said
    assert grids(corpus) == grids(labelled_examples)
    assert len((corpus / "ap-tones.csv").read_text("utf-8").splitlines()) == 28
    assert "Report on 27 APs in 6 files" in said
    assert (praat.home / "opened").read_text().strip() == (corpus / "ap-tones.html").as_uri()


def test_annotate_copies(praat, corpus, examples, labelled_examples):
    praat.run(praat.entry("annotate_folder", corpus, 0, COPIES, 0, "not given", *OPTIONS))
    assert grids(corpus) == grids(examples)
    assert grids(corpus.with_name(f"{corpus.name}-tones")) == grids(labelled_examples)


def test_a_missing_folder(praat, tmp_path):
    assert "is not a folder. Click Browse" in praat.run(
        praat.entry("report", tmp_path / "none", 1, "", "", ""), fails=True
    )


@pytest.mark.parametrize(
    ("method", "message"),
    [("adapt a model", "Adapted to 27 APs of 2 speakers."), ("train from nothing", "on 27 APs for 2 epochs.")],
)
def test_make_a_model(praat, corpus, method, message):
    said = praat.run(praat.entry("train", corpus, 0, "not given", "pattern", "", "", "", method, 2, "", "내 모델.bin"))
    assert message in said
    assert read_recipe(corpus / "내 모델.bin").name == "default"


def test_the_form_keeps_the_recorded_settings_until_told_to_forget_them(praat, corpus, labelled_examples):
    def annotate(target, *options):
        return praat.run(praat.entry("annotate_folder", corpus, 0, target, 0, "not given", *options))

    annotate(IN_PLACE, "", "", "", "", "praat", 0, "")
    first = grids(corpus)
    assert "Using the recorded settings: --pitch praat --ignore-text" in annotate(IN_PLACE, *OPTIONS)
    assert grids(corpus) == first != grids(labelled_examples)
    annotate("these; forget settings", *OPTIONS)
    assert grids(corpus) == grids(labelled_examples)


def test_check_runs_from_the_menu_and_the_forms_remember_the_folder(praat, corpus):
    (corpus / "bad.TextGrid").write_text("nonsense")
    said = praat.run(praat.entry("check", corpus))
    assert "6 files ready to annotate; 1 file would fail" in said and "bad.TextGrid" in said
    assert (praat.plugin / "form_folder.praat").read_text("utf-16") == f"    folder Folder {corpus}\n"
    assert is_current(praat.plugin)
    assert "ready to annotate" in praat.run(praat.entry("check", corpus / "man"))


def test_export_runs_from_the_menu(praat, labelled):
    assert "Exported 27 APs in 6 files" in praat.run(praat.entry("export", labelled, "item", "boundary", "", 1))
    out = labelled.with_name(f"{labelled.name}-export")
    assert (out / "aps.csv").read_text("utf-8").splitlines()[0].endswith("step_st,item,boundary")
    assert (out / "man/school.TextGrid").exists()
