"""The report's size, the time to make and open it, and to export: `python benchmarks/report.py CORPUS [APS...]`.

CORPUS is annotated once, then copied until there are that many APs. Each copy gets other Hangul, because the page
stores a repeated text only once. Needs Chromium.
"""

import os
import random
import re
import shutil
import sys
import time
from itertools import count, cycle
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

from playwright.sync_api import sync_playwright

from praat_dualglob import annotate_corpus, export_corpus
from praat_dualglob.corpus.discovery import find_recordings
from praat_dualglob.report.writing import write_report
from praat_dualglob.settings import Settings


def multiply(corpus: Path, annotated: Path, target: Path, aps: int) -> None:
    sizes = annotate_corpus(corpus, out=annotated).table["file"].value_counts()
    recordings, _ = find_recordings([corpus], Settings())
    draw = random.Random(0)
    for number, recording in zip(count(), cycle(recordings)):
        if aps <= 0:
            return
        assert recording.sound_path
        aps -= sizes[recording.name]
        stem = target / f"speaker{number % 40}" / f"sentence{number}"
        stem.parent.mkdir(parents=True, exist_ok=True)
        stem.with_suffix(recording.sound_path.suffix).symlink_to(recording.sound_path)
        text = (annotated / recording.name).read_text("utf-8")
        text = re.sub("[가-힣]", lambda _: chr(draw.randint(ord("가"), ord("힣"))), text)
        stem.with_suffix(".TextGrid").write_text(text, "utf-8")


def time_in_browser(page: Path) -> str:
    """The median of five fresh tabs, from the request until the list has been painted."""
    painted = "new Promise(done => requestAnimationFrame(() => setTimeout(() => done(performance.now()))))"
    sorting = """() => {
        const start = performance.now();
        document.querySelector("#list th.text").click();
        return performance.now() - start;
    }"""
    opening_ms, cpu_s, sorting_ms = [], [], []
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        for _ in range(5):
            with browser.new_page() as tab:
                tools = tab.context.new_cdp_session(tab)
                tools.send("Performance.enable")
                tab.goto(page.as_uri())
                tab.wait_for_selector("#list tbody tr")
                opening_ms.append(tab.evaluate(painted))
                metrics = tools.send("Performance.getMetrics")["metrics"]
                cpu_s += [each["value"] for each in metrics if each["name"] == "ProcessTime"]
                sorting_ms.append(tab.evaluate(sorting))
    return (
        f"opens in {median(opening_ms) / 1000:.2f} s ({median(cpu_s):.2f} s of the tab's CPU), "
        f"sorts by text in {median(sorting_ms) / 1000:.2f} s"
    )


def main(corpus: Path, sizes: list[int]) -> None:
    for aps in sizes:
        with TemporaryDirectory() as folder:
            big, page = Path(folder, "big"), Path(folder, "report.html")
            multiply(corpus, Path(folder, "annotated"), big, aps)
            started_s, cpu_s = time.perf_counter(), sum(os.times()[:4])
            report = write_report([big], page)
            print(
                f"{report.aps:,} APs in {report.files:,} files, {report.clips} with sound: "
                f"made in {time.perf_counter() - started_s:.0f} s ({sum(os.times()[:4]) - cpu_s:.0f} s of CPU), "
                f"{page.stat().st_size / 1e6:.1f} MB, {time_in_browser(page)}",
                flush=True,
            )
            started_s = time.perf_counter()
            export_corpus(big, Path(folder, "tables"))
            print(f"exported in {time.perf_counter() - started_s:.0f} s", flush=True)


if __name__ == "__main__":
    main(Path(sys.argv[1]), [int(each) for each in sys.argv[2:]] or [20_000, 80_000])
