"""No output replaces a file that may hold a person's work without a backup and a message."""

import pytest

from praat_dualglob.cli import main

CALLS = {
    "aps.csv": ["annotate", "out", "--table", "aps.csv"],
    "aps.settings.json": ["annotate", "out", "--table", "aps.csv"],
    "scores.json": ["evaluate", "out", "--reference-tier", "pattern", "--json", "scores.json"],
    "report.html": ["report", "out", "--no-audio", "--out", "report.html"],
}


@pytest.fixture
def folder(examples, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert main(["annotate", str(examples / "man"), "--out", "out"]) == 0
    return tmp_path


@pytest.mark.parametrize("name", CALLS)
def test_an_edited_output_is_backed_up(folder, capsys, name):
    assert main(CALLS[name]) == 0
    edited = (folder / name).read_bytes() + b"my notes"
    (folder / name).write_bytes(edited)
    capsys.readouterr()
    assert main(CALLS[name]) == 0
    backup = folder / ".dualglob-backups" / "1" / name
    assert backup.read_bytes() == edited != (folder / name).read_bytes()
    assert f"kept as {backup.resolve()}" in capsys.readouterr().err


def test_an_untouched_output_is_simply_replaced(folder, capsys):
    assert main(CALLS["aps.csv"]) == main([*CALLS["aps.csv"], "--f0-points", "3", "--ignore-text"]) == 0
    assert b"f0_3" in (folder / "aps.csv").read_bytes()
    assert not (folder / ".dualglob-backups").exists()
    assert "kept as" not in capsys.readouterr().err


def test_somebody_elses_json_is_backed_up(folder):
    (folder / "scores.json").write_text('{"mine": 1}')
    assert main(CALLS["scores.json"]) == 0
    assert (folder / ".dualglob-backups" / "1" / "scores.json").read_text() == '{"mine": 1}'
