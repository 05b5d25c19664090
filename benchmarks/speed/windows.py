"""How long a user waits at a window: a review in Praat, and the report in a browser. Needs Xvfb and Chromium.

Praat's times are CPU seconds of it and the Python that it starts, since finding its windows takes time too.
"""

import os
import shutil
from collections.abc import Callable, Iterator
from pathlib import Path
from statistics import median

from playwright.sync_api import sync_playwright

from benchmarks.speed.corpora import Bench, grid_in
from benchmarks.speed.timing import TOOL, Row, measure
from tests.plugin.driving import ANY_AP, Reviewer, Screen, choose, open_screen

HEADER = ("At a window", "Time")
_STEPS = 4
_PAINTED = "new Promise(done => requestAnimationFrame(() => setTimeout(() => done(performance.now()))))"


def window_rows(bench: Bench) -> Iterator[Row]:
    praat = bench.praat
    for journal in list(bench.folder.rglob("*journal")):  # A sitting is over when none is left.
        journal.unlink()
    with open_screen(praat, "Xvfb", "xdotool") as screen:
        for name, sentences in ("a sentence", bench.typical()), ("an hour", bench.recording(1)):
            measure([*TOOL, "annotate", corpus := bench.fresh(sentences)])
            for kind, reader in ("Sound", "Read from file"), ("LongSound", "Open long sound file"):
                screen.start(praat.opening(grid_in(corpus), reader))
                yield _sitting(f"{name} as a {kind}", screen, praat.entry("review"))
                screen.start(praat.opening(grid := grid_in(bench.fresh(sentences)), reader), "View & Edit")
                seconds = _spent(screen, lambda grid=grid: _annotate_in_editor(screen, grid.stem))
                yield f"Annotating {name} in the editor, as a {kind}", f"{seconds:.1f} s"
                screen.kill()
            screen.start()
            yield _sitting(f"a folder with {name}", screen, praat.entry("review_folder", corpus, *ANY_AP))
    measure([*TOOL, "annotate", corpus := bench.fresh(bench.hours(20))])
    measure([*TOOL, "report", corpus, "--out", page := corpus.with_suffix(".html")])
    yield f"Opening the report of 20 hours ({page.stat().st_size / 1e6:.0f} MB)", f"{_opening_s(page):.1f} s"


def _annotate_in_editor(screen: Screen, name: str) -> None:
    choose(screen, screen.window(name), "annotate")
    screen.until(screen.praat.leftovers)


def _spent(screen: Screen, act: Callable[[], object]) -> float:
    """From an action until Praat is at rest again, with its windows drawn."""

    def seconds() -> float:
        screen.rest()
        ticks = Path(f"/proc/{screen.process.pid}/stat").read_text().rpartition(")")[2].split()[11:15]
        return sum(map(int, ticks)) / os.sysconf("SC_CLK_TCK")

    before = seconds()
    act()
    return seconds() - before


def _sitting(name: str, screen: Screen, entry: str) -> Row:
    reviewer = Reviewer(screen)
    begin_s = _spent(screen, lambda: (screen.launch(entry), reviewer.question()))
    steps_s = [_spent(screen, lambda: (reviewer.press("ok"), reviewer.question())) for _ in range(_STEPS)]
    end_s = _spent(screen, lambda: (reviewer.press("stop"), screen.ended()))
    screen.kill()
    return f"Reviewing {name}: start; step; stop", f"{begin_s:.1f}; {median(steps_s):.1f}; {end_s:.1f} s"


def _opening_s(page: Path) -> float:
    """The median of five fresh tabs, from the request until the list has been painted."""
    times_ms = []
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        for _ in range(5):
            with browser.new_page() as tab:
                tab.goto(page.as_uri())
                tab.wait_for_selector("#list tbody tr")
                times_ms.append(tab.evaluate(_PAINTED))
    return median(times_ms) / 1000
