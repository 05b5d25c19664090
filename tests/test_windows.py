"""What differs on Windows. `make test-windows` runs these under Wine; most also hold elsewhere."""

import os
import shutil
import subprocess
import sys
import time
from contextlib import nullcontext
from pathlib import Path
from unicodedata import normalize

import parselmouth
import pytest
from parselmouth.praat import call

from praat_dualglob import runner
from praat_dualglob.cli import main
from praat_dualglob.errors import DualGlobError
from praat_dualglob.plugin import installing
from praat_dualglob.plugin.messages import for_praat
from praat_dualglob.storage import saving
from praat_dualglob.textgrid.grid import read_grid
from tests.annotation.recordings import snapshot, texts

windows = pytest.mark.skipif(sys.platform != "win32", reason="needs Windows")
TOOL = [sys.executable, "-m", "praat_dualglob"]
PATTERNS = ["LH", "LHH", "HHLH", "LLH", "LHLL"]


@pytest.fixture
def corpus(examples, tmp_path):
    return shutil.copytree(examples, tmp_path / "말뭉치 1", ignore=shutil.ignore_patterns("*.py", "*.R", "__*"))


def patterns(path):
    return texts(read_grid(path), "dg-pattern")


def tool(*arguments, **environment):
    return subprocess.run(
        [*TOOL, *arguments], capture_output=True, stdin=subprocess.DEVNULL, env=os.environ | environment
    )


def test_a_transcript_and_a_name_from_a_mac(examples, tmp_path):
    stem = tmp_path / normalize("NFD", "학교/우리 아들")
    stem.parent.mkdir()
    shutil.copy(examples / "man" / "school.wav", stem.with_suffix(".wav"))
    stem.with_suffix(".txt").write_text("우리 아들이 학교에서\n노래를 배웁니다.\n", "cp949", newline="\r\n")
    assert main(["annotate", str(tmp_path)]) == 0
    assert patterns(stem.with_suffix(".TextGrid")) == PATTERNS


def test_several_workers_give_what_one_gives(corpus, tmp_path, monkeypatch):
    assert main(["annotate", str(corpus), "--out", str(tmp_path / "one"), "--jobs", "1"]) == 0
    monkeypatch.setattr(runner, "_WORKER_COST", 1)
    monkeypatch.setattr(runner, "_GROUP_COST", 1)
    monkeypatch.setattr(runner, "available_cores", lambda: 2)
    assert main(["annotate", str(corpus), "--jobs", "2"]) == 0
    for path in corpus.glob("*/*.TextGrid"):
        assert path.read_bytes() == (tmp_path / "one" / path.relative_to(corpus)).read_bytes()
    assert patterns(corpus / "man" / "school.TextGrid") == PATTERNS


@pytest.mark.parametrize(("encoding", "shown"), [("cp949", "없는 소리"), ("cp1252", r"\uc5c6\ub294")])
def test_a_console_that_is_not_unicode(corpus, encoding, shown):
    shutil.copy(corpus / "man" / "school.TextGrid", corpus / "없는 소리 ɐ.TextGrid")
    done = tool("check", corpus, PYTHONIOENCODING=encoding)
    assert (done.returncode, done.stderr) == (1, b"")
    assert shown in done.stdout.decode(encoding)


@windows
def test_a_file_that_is_held_open_costs_only_itself(corpus, tmp_path, capsys):
    held, table = corpus / "man" / "school.TextGrid", tmp_path / "aps.csv"
    before = held.read_bytes()
    with held.open("rb"):
        assert main(["annotate", str(corpus), "--table", str(table)]) == 1
    assert "another program holds the file open" in capsys.readouterr().err
    assert held.read_bytes() == before
    assert patterns(corpus / "man" / "coffee.TextGrid")
    assert not list(corpus.rglob("*.tmp"))


def test_two_runs_at_once(corpus):
    before = snapshot(corpus)
    pipes = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
    runs = [subprocess.Popen([*TOOL, "annotate", corpus, "--quiet"], **pipes) for _ in range(2)]
    assert [(run.communicate()[0], run.returncode) for run in runs] == [(b"", 0)] * 2
    assert patterns(corpus / "man" / "school.TextGrid") == PATTERNS
    for path in corpus.glob("*/*.TextGrid"):
        assert [each.read_bytes() for each in path.parent.glob(f".dualglob-backups/*/{path.name}")] == [before[path]]


def test_a_lock_keeps_another_process_out(tmp_path):
    code = "import sys, pathlib; from praat_dualglob.storage import saving; print(flush=True); "
    code += "saving.write_atomically(pathlib.Path(sys.argv[1]), b'x')"
    target = tmp_path / "a"
    with saving._locked(target):
        other = subprocess.Popen([sys.executable, "-c", code, target], stdin=subprocess.DEVNULL, stdout=subprocess.PIPE)
        other.stdout.readline()
        with pytest.raises(subprocess.TimeoutExpired):
            other.wait(1.5)
        assert not target.exists()
    other.communicate()
    assert target.read_bytes() == b"x"


@windows
def test_wildcards_are_expanded(corpus):
    assert b"2 files ready" in tool("check", corpus / "man" / "*.wav").stdout


def test_the_plugin_installs_and_answers_praats_requests(corpus, tmp_path):
    assert main(["plugin", "install", "--dir", str(tmp_path / "김 연구")]) == 0
    home = tmp_path / "김 연구" / installing.FOLDER_NAME

    def ask(**fields):
        stem = home / "job-1"
        stem.with_suffix(".request").write_bytes(
            for_praat("".join(f"{name}\t{value}\r\n" for name, value in fields.items()))
        )
        command = [installing.installed_python(home), "-P", "-m", "praat_dualglob.plugin", stem]
        stem.with_suffix(".reply").unlink(missing_ok=True)
        subprocess.run(command, check=True, stdin=subprocess.DEVNULL, capture_output=True)
        deadline_s = time.monotonic() + 180
        while stem.with_suffix(".progress").exists() and time.monotonic() < deadline_s:  # A long job goes on by itself.
            time.sleep(0.05)
        reply = parselmouth.read(str(stem.with_suffix(".reply")))
        rows = range(1, call(reply, "Get number of rows") + 1)
        return [(call(reply, "Get value", row, "kind"), call(reply, "Get value", row, "text")) for row in rows]

    sound, grid = (parselmouth.read(str(corpus / "man" / f"school.{suffix}")) for suffix in ("wav", "TextGrid"))
    sound.save_as_binary_file(str(home / "job-1.opening"))
    grid.save_as_binary_file(str(home / "job-1.grid"))
    reply = ask(action="annotate", name="학교", sound_start=0, sound_end=sound.xmax)
    assert [text for kind, text in reply if kind == "text"][:5] == PATTERNS
    assert ask(action="annotate folder", folder=f'"{corpus}"', table=1)[0] == ("info", "Annotated 27 APs in 6 files.")
    reply = ask(action="review folder", folder=corpus)
    assert [kind for kind, _ in reply].count("step") == 27, reply


@pytest.mark.parametrize(("path", "is_refused"), [("R&D/python.exe", True), ("R & D/python.exe", False)])
def test_a_path_that_cmd_would_split(path, is_refused):
    with pytest.raises(DualGlobError, match="because of its &") if is_refused else nullcontext():
        installing.check_for_cmd(Path(path))


def test_a_missing_runtime_library_is_named(monkeypatch, capsys):
    def lacking(name):
        raise FileNotFoundError(name)

    monkeypatch.setattr(sys, "platform", "win32")
    monkeypatch.setattr("ctypes.WinDLL", lacking, raising=False)
    assert main(["check", "."]) == 2
    assert "Visual C++ Redistributable" in capsys.readouterr().err
