import re
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest

from praat_dualglob.cli import main
from praat_dualglob.errors import DualGlobError
from praat_dualglob.plugin.installing import FOLDER_NAME, install, is_current, preference_folders, uninstall
from praat_dualglob.plugin.messages import for_praat

ROOT = Path(__file__).parents[2]


def test_install_status_uninstall(tmp_path, monkeypatch, capsys):
    for name in ("HOME", "USERPROFILE"):
        monkeypatch.setenv(name, str(tmp_path))
    monkeypatch.delenv("XDG_CONFIG_HOME", raising=False)
    old, new = preference_folders().values()
    old.mkdir(parents=True)
    (old / "prefs5").write_text("mine")
    assert main(["plugin", "status"]) == 1
    assert main(["plugin", "install"]) == 0
    assert main(["plugin", "status"]) == 0
    assert f"Self-test passed with {sys.executable}" in capsys.readouterr().out

    (new / FOLDER_NAME / "python.txt").write_bytes(for_praat(str(tmp_path / "gone")))
    (new / FOLDER_NAME / "draw.praat").write_text("changed")
    assert main(["plugin", "status", "--dir", str(new)]) == 1
    said = capsys.readouterr().out
    assert "out of date or changed" in said
    assert "gone cannot be started" in said

    (old / FOLDER_NAME / "mine.praat").write_text("mine")
    (old / FOLDER_NAME / "job-12.parts").write_text("left by a crash")
    assert main(["plugin", "uninstall"]) == 0
    assert {
        path.name: path.read_text() for path in tmp_path.rglob("*") if path.is_file() and path.parent.name != "locks"
    } == {
        "prefs5": "mine",
        "mine.praat": "mine",
    }
    assert not (new / FOLDER_NAME).exists()


@pytest.mark.parametrize(
    ("platform", "environment", "old", "new"),
    [
        ("win32", {}, "Praat", "AppData/Roaming/Praat"),
        ("darwin", {}, "Library/Preferences/Praat Prefs", "Library/Application Support/Praat"),
        ("linux", {}, ".praat-dir", ".config/praat"),
        ("linux", {"XDG_CONFIG_HOME": "/elsewhere"}, ".praat-dir", "/elsewhere/praat"),
    ],
)
def test_each_systems_folders(platform, environment, old, new):
    assert list(preference_folders(platform, environment).values()) == [Path.home() / old, Path.home() / new]


def test_a_strangers_plugin_is_left_alone(tmp_path):
    (tmp_path / "setup.praat").write_text("mine")
    with pytest.raises(DualGlobError, match="not put there by this installer"):
        install(tmp_path)
    assert not uninstall(tmp_path)
    assert [path.read_text() for path in tmp_path.iterdir()] == ["mine"]


def test_an_update_drops_an_earlier_versions_script(tmp_path):
    install(tmp_path)
    (tmp_path / "old.praat").write_text("old")
    with (tmp_path / "installed.txt").open("a") as manifest:
        manifest.write("old.praat\n")
    install(tmp_path)
    assert is_current(tmp_path)
    assert not (tmp_path / "old.praat").exists()


def test_the_wheel_holds_the_scripts(tmp_path):
    build = [sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", tmp_path]
    subprocess.run(build, cwd=ROOT, check=True, capture_output=True)
    with zipfile.ZipFile(next(tmp_path.glob("*.whl"))) as wheel:
        wheel.extractall(tmp_path / "site")
    code = "import pathlib, praat_dualglob.plugin.installing as m; m.install(pathlib.Path('../out')); print(m.__file__)"
    done = subprocess.run([sys.executable, "-c", code], cwd=tmp_path / "site", check=True, capture_output=True)
    assert b"site" in done.stdout
    assert is_current(tmp_path / "out")


def test_praat_knows_the_buttons_and_menus(praat, examples):
    """A script may not press a plugin's button, but Praat's refusal names the script behind it."""
    setup = (praat.plugin / "setup.praat").read_text("ascii")
    entries = re.findall(
        r'^ *Add (?:action|menu) command: (?!"TextGridEditor").*"([^"]+)", "", \d, "(.+)"$', setup, re.M
    )
    assert ("Annotate AP tones", "annotate.praat") in entries
    assert len(entries) == 12
    for reader in ("Read from file", "Open long sound file"):
        for title, script in entries:
            alone = "minusObject: grid" if "from text" in title else ""
            said = praat.run(praat.opening(examples / "man/coffee.TextGrid", reader), alone, title, fails=True)
            assert script in said
