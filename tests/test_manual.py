"""The manual's commands run as printed, and its links lead somewhere."""

import csv
import re
import shlex
import shutil
import subprocess
from dataclasses import replace
from pathlib import Path

import pytest

from praat_dualglob import __version__
from praat_dualglob.cli import COMMANDS, main
from praat_dualglob.ktobi.flags import MEANINGS
from tests.annotation.recordings import edit_file, edited, tier

ROOT = Path(__file__).parent.parent
PAGES = [*ROOT.glob("*.md"), ROOT / "data/README.md", *sorted(ROOT.glob("docs/**/*.md"))]


def commands(text):
    return [shlex.split(line) for line in re.findall(r"^(?: {4})?praat-dualglob (.*)", text, re.MULTILINE)]


def rows(path):
    with Path(path).open(encoding="utf-8-sig") as table:
        return list(csv.DictReader(table))


def page(name):
    return (ROOT / name).read_text(encoding="utf-8")


def blocks(name):
    return re.findall(r"(?ms)^```(\w*)\n(.*?)^```", page(name))


def test_the_readme(tmp_path, monkeypatch):
    shutil.copytree(ROOT / "demo", tmp_path / "demo")
    monkeypatch.chdir(tmp_path)
    for command in commands(page("README.md")):
        assert main([*command, "--dir", "praat"] if command[0] == "plugin" else command) == 0
    assert [row["boundary_tone"] for row in rows("tones.csv")] == ["", "", "", "", "L%", "", "", "LH%"]
    assert list(Path("praat").rglob("setup.praat"))


def test_the_commands_page(examples, tmp_path, monkeypatch):
    shutil.copytree(examples, tmp_path / "examples")
    monkeypatch.chdir(tmp_path)
    for command in commands(page("docs/commands.md")):
        assert main(command) == 0
    assert len(rows("out.csv")) == len(rows("tables/aps.csv")) == 27
    assert "영미네는" in Path("out.html").read_text(encoding="utf-8")


def test_the_guide(program, tmp_path, monkeypatch):
    def reviewed(grid):
        grid = edited(grid, "dg-confidence", lambda items: [i._replace(text=f"{i.text} checked") for i in items])
        return grid.with_tiers([replace(tier(grid, "dg-pattern"), name="dg-blind", number=0)])

    monkeypatch.chdir(tmp_path)
    shutil.copytree(ROOT / "practice", "study")
    for command in commands(page("docs/guide.md")):
        if command[0] == "evaluate":
            for path in Path("study").glob("*/*.TextGrid"):
                edit_file(path, reviewed)
        assert main(command) == 0, command
    assert {row["source"] for row in rows("study-export/aps.csv")} == {"person"}
    code = dict(blocks("docs/guide.md"))["r"]
    printed = subprocess.run(
        [program("Rscript"), "-"], input=code, cwd="study-export", capture_output=True, text=True, check=True
    ).stdout
    assert re.search(r"H% +L%\s+question +9 +0\s+statement +0 +9", printed)
    question_st, statement_st = (float(line.split()[-1]) for line in printed.splitlines()[-2:])
    assert question_st - statement_st == pytest.approx(14, abs=2)


def test_the_korean_guide_follows_the_english_one():
    def skeleton(name):
        text = page(name)
        links = [each for each in re.findall(r"\]\((.*?)\)", text) if not each.startswith("guide")]
        return blocks(name), sorted(links), re.findall(r"(?m)^(?:#+|\|)", text)

    assert skeleton("docs/guide.ko.md") == skeleton("docs/guide.md")


def test_every_menu_entry_and_option_is_in_the_manual(capsys):
    manual = " ".join(" ".join(path.read_text("utf-8").split()) for path in PAGES)
    wanted = re.findall(r'"([^"]+)", "", [01], "\w+\.praat"', page("praat_plugin/setup.praat"))
    for command in set(COMMANDS) - {"plugin"}:
        assert main([command, "--help"]) == 0
        wanted += re.findall(r"(?m)^  (--[\w-]+)", capsys.readouterr().out)
    assert len(wanted) > 100
    assert {each for each in wanted if each not in manual} == set()


@pytest.mark.parametrize("page", PAGES, ids=lambda each: str(each.relative_to(ROOT)))
def test_links(page):
    for target, anchor in re.findall(r"\]\((?!https:)([^)#]*)#?([^)]*)\)", page.read_text(encoding="utf-8")):
        path = page.parent / target if target else page
        assert path.exists()
        if anchor:
            headings = re.findall(r"^#+ (.*)", path.read_text(encoding="utf-8"), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings]


def test_the_version_is_the_same_everywhere():
    assert f"\nversion: {__version__}\n" in (ROOT / "CITATION.cff").read_text(encoding="utf-8")
    assert f"\n## {__version__}\n" in (ROOT / "CHANGELOG.md").read_text(encoding="utf-8")


def test_the_manual_gives_each_flag_the_meaning_that_the_report_does():
    text = page("docs/tiers.md")
    assert [flag for flag, meaning in MEANINGS.items() if f"| `{flag}` | {meaning} |" not in text] == []
