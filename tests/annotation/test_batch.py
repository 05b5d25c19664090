import csv
import json
import os
import shutil
import signal
import subprocess
import sys
import time
from functools import partial

import numpy as np
import pytest
import soundfile

from praat_dualglob import __version__, batch, runner
from praat_dualglob.cli import main
from praat_dualglob.corpus.discovery import Recording
from praat_dualglob.errors import UsageError
from praat_dualglob.provenance.record import recorded_runs
from praat_dualglob.runner import map_corpus
from praat_dualglob.settings import Settings
from praat_dualglob.textgrid.grid import read_grid
from praat_dualglob.textgrid.tiers import Item, Tier
from praat_dualglob.workers import Crash, Workers, report_part
from tests.annotation.recordings import APS, SR, edit_file, grid_of, moved, relabelled, save, snapshot, sound, texts

FIRST = "file speaker start end text syllables pattern confidence runner_up boundary_tone flags predicted source"


def command(*arguments):
    return main([str(argument) for argument in arguments])


def rows(path):
    with path.open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


def correct(path):
    edit_file(path, lambda grid: relabelled(grid, "dg-pattern", 1, "h l l"))


@pytest.fixture
def corpus(tmp_path):
    folder = tmp_path / "말 corpus"
    save(folder / "s1")
    save(folder / "s1", "b", scale=1.4)
    save(folder / "s2", scale=0.6)
    return folder


def test_in_place_a_second_run_changes_nothing(corpus, model, capsys):
    original = (corpus / "s1/a.TextGrid").read_bytes()
    assert command("annotate", corpus) == 0
    assert "9 APs in 3 files" in capsys.readouterr().out
    after = snapshot(corpus)
    assert after[corpus / "s1/.dualglob-backups/1/a.TextGrid"] == original
    assert command("annotate", corpus) == 0
    assert snapshot(corpus) == after
    (run,) = recorded_runs(corpus / "s1/a.TextGrid")
    assert (run["version"], run["model"]["sha256"], run["use_text"]) == (__version__, model.digest, True)
    command("annotate", corpus / "s1/a.wav", "--ignore-text")
    assert [run["use_text"] for run in recorded_runs(corpus)] == [True, False]
    assert command("annotate", corpus) == 2
    assert "different settings: no --ignore-text and --ignore-text" in capsys.readouterr().err
    command("annotate", corpus, "--reset-settings")
    assert [run["use_text"] for run in recorded_runs(corpus / "s1")] == [True]


def test_out_leaves_the_input_alone_and_remembers_its_sounds(corpus):
    before, out = snapshot(corpus), corpus / "out"
    assert command("annotate", corpus, "--out", out) == 0
    after = snapshot(corpus)
    assert before.items() <= after.items()
    assert len(texts(read_grid(out / "s2/a.TextGrid"), "dg-pattern")) == 3
    for arguments in ([corpus, "--out", out], [out], [out / "s2"], [out / "s2/a.TextGrid"]):
        assert command("annotate", *arguments) == 0
        assert {
            path: data
            for path, data in snapshot(corpus).items()
            if path.suffix != ".json" and path.name != ".dualglob-outputs"
        }.items() <= after.items()
    assert command("check", corpus) == 0


@pytest.mark.parametrize("keep_records", [True, False])
@pytest.mark.parametrize(
    ("edit", "forced"), [(correct, 0), (lambda path: edit_file(path, lambda grid: relabelled(grid, "AP", 0, "아")), 1)]
)
def test_an_edited_file_in_out_is_not_overwritten(corpus, tmp_path, capsys, keep_records, edit, forced):
    out = tmp_path / "out"
    command("annotate", corpus, "--out", out)
    edit(target := out / "s1/a.TextGrid")
    assert command("annotate", target) == 0
    edited = target.read_bytes()
    for path in [] if keep_records else filter(os.path.isfile, out.iterdir()):
        path.unlink()
    assert command("check", corpus, "--out", out) == 1
    assert command("annotate", corpus, "--out", out, "--ignore-text") == 1
    errors = capsys.readouterr().err
    assert "annotate it in place" in errors and "1 file failed" in errors
    assert target.read_bytes() == edited
    assert command("annotate", corpus, "--out", out, "--force") == forced


def test_a_changed_input_replaces_its_untouched_output(corpus, tmp_path):
    command("annotate", corpus, "--out", tmp_path / "out")
    edit_file(corpus / "s1/a.TextGrid", lambda grid: relabelled(grid, "AP", 2, ""))
    assert command("annotate", corpus, "--out", tmp_path / "out") == 0
    assert len(texts(read_grid(tmp_path / "out/s1/a.TextGrid"), "dg-pattern")) == 2


def test_bad_files_cost_themselves_alone_and_check_foresees_them(corpus, capsys):
    save(corpus, "[red]no tier", grid=grid_of(Tier("notes", APS)))
    save(corpus, "taken", grid=grid_of().with_tiers([Tier("dg-pattern", APS)]))
    save(corpus, "long", grid=grid_of(Tier("AP", (Item(1, 9, "나"),)), end_s=9))
    save(corpus, "broken").write_text("File type")
    save(corpus, "noise").with_suffix(".wav").write_bytes(b"RIFF")
    save(corpus, "lone").unlink()
    before = snapshot(corpus)
    assert command("check", corpus) == 1
    foreseen = capsys.readouterr().out
    assert snapshot(corpus) == before
    assert foreseen.count("Problem, ") == 6
    assert command("annotate", corpus, "--quiet") == 1
    output = capsys.readouterr()
    *lines, closing = (line for line in output.err.splitlines() if not line.startswith("Note: "))
    assert (output.out, len(lines)) == ("", 6) and "3 done" in closing
    assert lines[0].startswith("[red]no tier.TextGrid: no AP tier")
    assert all(line in foreseen for line in lines)
    assert all(path.read_bytes() == data for path, data in before.items() if path.parent == corpus)


@pytest.mark.parametrize(
    "arguments",
    [
        ["--table", "s1/a.TextGrid"],
        ["--table", "s1"],
        ["--table", "speakers.csv"],
        ["--table", "speakers.csv/t.csv"],
        ["--out", "."],
        ["--out", "speakers.csv"],
        ["--model", "speakers.csv"],
        ["--speaker", "who"],
        ["--jobs", "0"],
        ["--f0-points", "5"],
        ["missing"],
    ],
)
def test_a_wrong_call_ends_with_2_before_anything_is_written(corpus, monkeypatch, capsys, arguments):
    monkeypatch.chdir(corpus)
    (corpus / "speakers.csv").write_text("speaker,sex\ns1,F\n")
    before = snapshot(corpus)
    assert command("annotate", ".", *arguments) == 2
    assert "Error" in capsys.readouterr().err
    assert snapshot(corpus) == before


def test_check_notes_a_doubtful_interval_without_failing_its_file(corpus, capsys):
    edit_file(corpus / "s1/a.TextGrid", lambda grid: relabelled(grid, "syllable", 0, ""))
    assert command("check", corpus) == 0
    assert 'do not fill their AP: 1\n  s1/a.TextGrid: "어머니는" at 0.200 s' in capsys.readouterr().out


def test_nothing_to_do_ends_with_2(tmp_path):
    assert command("annotate", tmp_path) == command("check", tmp_path) == 2


def test_the_table_holds_corrections_and_opens_in_r(corpus, tmp_path, model, program):
    table = tmp_path / "new/표.csv"
    edit_file(corpus / "s2/a.TextGrid", lambda grid: relabelled(grid, "AP", 0, '=어머니는,"'))
    command("annotate", corpus, "--table", table)
    correct(corpus / "s1/a.TextGrid")
    assert command("annotate", corpus, "--table", table, "--f0-points", 4) == 0
    assert table.read_bytes().startswith(b"\xef\xbb\xbf")
    first, second, third, *others = rows(table)
    assert list(first)[:13] == FIRST.split()
    assert list(first.values())[:7] == ["s1/a.TextGrid", "s1", "0.2", "1.0", "어머니는", "4", "LHLH"]
    assert (first["boundary_tone"], first["onset"], first["ip_position"]) == ("", "none", "medial")
    assert first["confidence"] == first["p_LHLH"]
    assert float(first["plus_h_hz"]) == pytest.approx(230, abs=6) == float(first["f0_2"]) + 10
    assert float(first["plus_h_st"]) == pytest.approx(14.4, abs=0.5)
    assert (second["pattern"], second["source"], first["source"]) == ("HLL", "person", "model")
    assert second["predicted"] == others[1]["pattern"] != "HLL"
    assert (third["boundary_tone"], third["ip_position"]) == ("L%", "final")
    assert others[3]["text"] == "'=어머니는,\""
    assert json.loads((tmp_path / "new/표.settings.json").read_text())["runs"][0]["model"]["sha256"] == model.digest
    program("Rscript")
    script = "d <- read.csv(commandArgs(TRUE)[1]); cat(names(d)[1], nrow(d), nchar(d$text[1]), is.numeric(d$plus_h_hz))"
    environment = os.environ | {"LC_ALL": "C.UTF-8"}
    assert subprocess.check_output(["Rscript", "-e", script, table], text=True, env=environment) == "file 9 4 TRUE"


def test_pitch_is_pooled_only_on_request_and_labels_do_not_depend_on_jobs(corpus, tmp_path, monkeypatch):
    def table(name, path, *arguments):
        assert command("annotate", path, "--out", tmp_path / name, "--table", tmp_path / "t.csv", *arguments) == 0
        return [list(row.values())[2:] for row in rows(tmp_path / "t.csv")]

    plain, pooled = table("plain", corpus), table("pooled", corpus, "--speaker", "folder")
    assert table("alone", corpus / "s1/a.wav") == plain[:3] != pooled[:3]
    assert plain[6:] == pooled[6:]
    monkeypatch.setattr(runner, "_WORKER_COST", 1)
    monkeypatch.setattr(runner, "_KEPT_BYTES", 9000)  # room for one file only
    assert table("workers", corpus, "--speaker", "folder", "--jobs", 2) == pooled


def test_an_unexpected_exception_is_reported_for_its_file():
    recordings = [Recording(None, None, str(number), "", "") for number in range(2)]
    with Workers(1) as workers:
        failed, done = map_corpus(workers, lambda each: partial(divmod, 7, int(each.name)), recordings)
    assert done == (7, 0)
    assert failed.name == "0" and failed.message.startswith("unexpected ZeroDivisionError")


def work(number):
    if number == 2:
        os._exit(1)
    if number < 0:
        raise UsageError("no such device")
    print("chatter")
    return number * 10


def work_in_steps(number):
    yield
    return work(number)


def wait_for(path):
    report_part(0.5)
    while not path.exists():
        time.sleep(0.01)


def test_a_workers_progress_is_seen_before_its_task_ends(tmp_path):
    def watch(parts):
        if parts == {0: 0.5, 1: 0.5}:
            (tmp_path / "seen").touch()
        assert time.monotonic() < deadline

    deadline = time.monotonic() + 60
    with Workers(2) as workers:
        tasks = [partial(wait_for, tmp_path / "seen")] * 2
        assert list(workers.map(tasks, finish=str, watch=watch)) == ["None", "None"]


def test_progress_is_shown_within_one_long_file(tmp_path):
    soundfile.write(save(tmp_path).with_suffix(".wav"), np.resize(sound().values[0], 400 * SR), SR)
    for run in (batch.check_files, batch.annotate_files):
        parts = []
        run([tmp_path], Settings(), progress=lambda done, total, parts=parts: parts.append(done / total))
        assert 0 < parts[0] < parts[1] < parts[2] < parts[-1] == 1


def test_a_file_that_a_worker_labelled_but_cannot_be_saved_has_no_rows(corpus, tmp_path, monkeypatch):
    monkeypatch.setattr(runner, "_WORKER_COST", 1)
    (corpus / "s1/b.TextGrid").chmod(0o444)
    assert command("annotate", corpus, "--table", tmp_path / "t.csv") == 1
    assert {row["file"] for row in rows(tmp_path / "t.csv")} == {"s1/a.TextGrid", "s2/a.TextGrid"}


def test_the_table_gives_the_sex_of_speakers_named_by_their_tiers(tmp_path):
    save(tmp_path / "in", grid=grid_of(Tier("Minji - words", APS[:1]), Tier("B - words", APS[1:2])))
    (tmp_path / "speakers.csv").write_text("speaker,sex\nminji,F\nin,M\n")
    arguments = ["--speakers", tmp_path / "speakers.csv", "--table", tmp_path / "t.csv"]
    assert command("annotate", tmp_path / "in", *arguments) == 0
    assert [(row["speaker"], row["sex"]) for row in rows(tmp_path / "t.csv")] == [("Minji", "F"), ("B", "")]


def test_a_dead_worker_costs_one_task():
    with Workers(2) as workers:
        results = list(workers.map(partial(work, number) for number in range(6)))
        with pytest.raises(UsageError, match="no such device"):
            list(workers.map([partial(work, -1)]))
    assert isinstance(results.pop(2), Crash)
    assert results == [0, 10, 30, 40, 50]


def test_a_worker_that_dies_in_a_group_of_files_costs_one_file():
    recordings = [Recording(None, None, str(number), "", "") for number in range(6)]
    with Workers(2) as workers:
        results = list(map_corpus(workers, lambda each: partial(work_in_steps, int(each.name)), recordings))
    assert results.pop(2).name == "2"
    assert results == [0, 10, 30, 40, 50]


@pytest.mark.skipif(sys.platform == "win32", reason="sends a POSIX signal")
def test_ctrl_c_leaves_each_grid_as_it_was_or_complete(tmp_path):
    original = save(tmp_path, "000").read_bytes()
    for number in range(1, 300):
        (tmp_path / f"{number:03}.TextGrid").write_bytes(original)
        os.link(tmp_path / "000.wav", tmp_path / f"{number:03}.wav")
    arguments = [sys.executable, "-m", "praat_dualglob", "annotate", tmp_path, "--table", tmp_path / "t.csv"]
    with subprocess.Popen(
        arguments, stderr=subprocess.PIPE, text=True, preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL)
    ) as process:
        while (tmp_path / "000.TextGrid").read_bytes() == original and process.poll() is None:
            time.sleep(0.005)
        process.send_signal(signal.SIGINT)
        errors = process.stderr.read()
    assert (process.returncode, errors.split()[0], len(errors.splitlines())) == (130, "Stopped.", 1)
    assert {path.read_bytes() for path in tmp_path.glob("*.TextGrid")} == {
        original,
        (tmp_path / "000.TextGrid").read_bytes(),
    }
    assert not (tmp_path / "t.csv").exists()


@pytest.mark.parametrize(
    ("arguments", "unwanted"),
    [(["--help"], ["numpy", "parselmouth"]), (["check", "."], ["numba"]), (["annotate", "."], ["matplotlib"])],
)
def test_light_commands_import_nothing_heavy(corpus, arguments, unwanted):
    script = f"import sys; from praat_dualglob.cli import main; assert main({arguments}) == 0; print(*sys.modules)"
    modules = subprocess.check_output([sys.executable, "-c", script], cwd=corpus, text=True).split()
    assert not {"torch", "sklearn", *unwanted} & set(modules)


def test_a_grid_that_is_saved_between_the_two_passes_is_heard_again(tmp_path):
    path, settings = save(tmp_path), Settings()
    recording = Recording(path, path.with_suffix(".wav"), path.name, "", "")
    kept, _ = runner._survey_file(recording, settings)
    edit_file(path, lambda grid: moved(grid, ["AP", "syllable"], 1.0, 1.1))
    steps = partial(runner._label_file, recording, settings, "cpu", kept, None, False, lambda _, done: done.aps)
    [(_, aps)] = runner._in_step([(path.name, steps)])
    assert aps[0].end_s == 1.1


def test_backups_are_mentioned_only_where_there_are_some(examples, tmp_path, capsys):
    demo = shutil.copytree(examples.parent / "demo", tmp_path / "demo")
    assert command("annotate", demo) == 0
    assert "as they were" not in capsys.readouterr().out
    assert command("annotate", demo, "--phones") == 0
    assert "as they were" in capsys.readouterr().out
