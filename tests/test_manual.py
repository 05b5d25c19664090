"""The manual's commands run as printed, and its links lead somewhere."""

import csv
import re
import shlex
import shutil
from dataclasses import replace
from pathlib import Path

import pytest

from praat_dualglob import __version__
from praat_dualglob.cli import main
from praat_dualglob.ktobi.flags import MEANINGS
from praat_dualglob.textgrid.grid import read_grid
from tests.annotation.recordings import edit_file, edited, tier

ROOT = Path(__file__).parent.parent
PAGES = [*ROOT.glob("*.md"), *sorted(ROOT.glob("docs/*.md"))]


def commands(text):
    return [shlex.split(line) for line in re.findall(r"^(?: {4})?praat-dualglob (.*)", text, re.MULTILINE)]


def rows(path):
    with Path(path).open(encoding="utf-8-sig") as table:
        return list(csv.DictReader(table))


def test_the_readme(examples, tmp_path, monkeypatch):
    shutil.copytree(examples, tmp_path / "examples")
    shutil.copytree(ROOT / "demo", tmp_path / "demo")
    monkeypatch.chdir(tmp_path)
    for command in commands((ROOT / "README.md").read_text(encoding="utf-8")):
        assert main([*command, "--dir", "praat"] if command[0] == "plugin" else command) == 0
    assert [row["boundary_tone"] for row in rows("tones.csv")] == ["", "", "", "", "L%", "", "", "LH%"]
    assert len(rows("out.csv")) == 27
    assert "LHLH" in Path("out.html").read_text(encoding="utf-8")
    assert list(Path("praat").rglob("setup.praat"))


def test_the_workflow(examples, tmp_path, monkeypatch):
    def as_aligned(grid):
        return grid.with_tiers([replace(tier(grid, "AP"), name="words", number=0)], remove=[1, 2, 3, 4])

    def reviewed(grid):
        grid = edited(grid, "dg-confidence", lambda items: [i._replace(text=f"{i.text} checked") for i in items])
        return grid.with_tiers([replace(tier(grid, "dg-pattern"), name="dg-blind", number=0)])

    monkeypatch.chdir(tmp_path)
    shutil.copytree(examples, "sounds", ignore=shutil.ignore_patterns("*.TextGrid"))
    shutil.copytree(examples, "aligned", ignore=shutil.ignore_patterns("*.wav"))
    for path in Path("aligned").rglob("*.TextGrid"):
        edit_file(path, as_aligned)
    for command in commands((ROOT / "docs" / "workflow.md").read_text(encoding="utf-8")):
        if command[0] == "evaluate":
            for path in Path("labelled").rglob("*.TextGrid"):
                edit_file(path, reviewed)
        assert main(command) == 0, command
    assert {row["source"] for row in rows("tables/aps.csv")} == {"person"}
    assert tier(read_grid(Path("labelled/man/school.TextGrid")), "dg-AP").items


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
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
    page = (Path(__file__).parents[1] / "docs/table.md").read_text("utf-8")
    assert [flag for flag, meaning in MEANINGS.items() if f"| `{flag}` | {meaning} |" not in page] == []
