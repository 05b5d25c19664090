"""How long a user waits in Praat: `python -m benchmarks.plugin [sentence] [steps] [hour]`. Needs Linux and Xvfb.

Times are CPU seconds of Praat and the Python that it starts, since those hold on a busy machine too.
"""

import os
import re
import resource
import shutil
import subprocess
import sys
import time
from collections.abc import Callable
from itertools import count
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

import parselmouth
from parselmouth.praat import call

from praat_dualglob import annotate_corpus
from tests.plugin.driving import ANY_AP, Praat, Reviewer, Screen, choose, open_screen

EXAMPLES = Path(__file__).parents[1] / "examples"
SENTENCE = EXAMPLES / "woman/weather.TextGrid"
READERS = {"Sound": "Read from file", "LongSound": "Open long sound file"}
STEPS = 15


def child_seconds(run: Callable[[], object]) -> tuple[float, float]:
    """CPU and wall time."""
    before, start = resource.getrusage(resource.RUSAGE_CHILDREN), time.perf_counter()
    run()
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime, time.perf_counter() - start


def sentence(praat: Praat) -> None:
    runs = {
        "import torch": lambda: subprocess.run([sys.executable, "-c", "import torch"], check=True),
        "annotate one sentence": lambda: praat.run(praat.opening(SENTENCE), praat.entry("annotate")),
    }
    rounds = [[child_seconds(run) for run in runs.values()] for _ in range(8)][1:]
    for column, clock in enumerate(("CPU", "wall")):
        torch_s, ours_s = (median(each[row][column] for each in rounds) for row in range(2))
        print(f"one sentence, {clock}: {ours_s:.2f} s, import torch {torch_s:.2f} s, ratio {ours_s / torch_s:.2f}")


def make_hours(folder: Path) -> None:
    """Two copies of an annotated hour at 44.1 kHz, whose doubtful APs alternate, so that each step changes file."""
    sound, grid = (parselmouth.read(str(SENTENCE.with_suffix(suffix))) for suffix in (".wav", ".TextGrid"))
    sound, times = sound.resample(44100), round(3600 / grid.xmax)
    (folder / "a").mkdir(parents=True)
    parselmouth.Sound.concatenate([sound] * times).save(str(folder / "a/weather.wav"), "WAV")
    call("Text writing preferences", "UTF-8")
    call([grid.copy() for _ in range(times)], "Concatenate").save(str(folder / "a/weather.TextGrid"))
    annotate_corpus(folder)
    text = (folder / "a/weather.TextGrid").read_text("utf-8")
    for first, name in enumerate("ab"):
        lows = count(first, 2)
        doubtful = re.sub(r'(?<="LH )\d\.\d\d', lambda _, lows=lows: f"{next(lows) / 100:.2f}", text, count=STEPS)
        (folder / name).mkdir(exist_ok=True)
        (folder / name / "weather.TextGrid").write_text(doubtful, "utf-8")
    (folder / "b/weather.wav").symlink_to(folder / "a/weather.wav")


def spent(screen: Screen, act: Callable[[], object]) -> float:
    """From an action until Praat is at rest again, with its windows drawn."""

    def seconds() -> float:
        screen.rest()
        ticks = Path(f"/proc/{screen.process.pid}/stat").read_text().rpartition(")")[2].split()[11:15]
        return sum(map(int, ticks)) / os.sysconf("SC_CLK_TCK")

    before = seconds()
    act()
    return seconds() - before


def sitting(name: str, screen: Screen, begin: Callable[[], object], steps: int) -> None:
    reviewer = Reviewer(screen)
    begin_s = spent(screen, lambda: (begin(), reviewer.question()))
    steps_s = [spent(screen, lambda: (reviewer.press("ok"), reviewer.question())) for _ in range(steps)]
    end_s = spent(screen, lambda: (reviewer.press("stop"), screen.ended()))
    print(f"{name}: start {begin_s:.2f} s, step {median(steps_s):.2f} s (most {max(steps_s):.2f}), stop {end_s:.2f} s")
    screen.kill()


def reviews(name: str, screen: Screen, folder: Path, steps: int) -> None:
    praat, grid = screen.praat, next(folder.glob("*/weather.TextGrid"))
    for kind, reader in READERS.items():
        screen.start(praat.opening(grid, reader))
        sitting(f"{name}, {kind}", screen, lambda: screen.launch(praat.entry("review")), steps)
    screen.start(praat.opening(grid), "View & Edit")
    sitting(f"{name}, Sound in the editor", screen, lambda: choose(screen, screen.window("weather"), "review"), steps)
    screen.start()
    sitting(f"{name}, folder", screen, lambda: screen.launch(praat.entry("review_folder", folder, *ANY_AP)), steps)


def annotating(screen: Screen, grid: Path) -> None:
    praat = screen.praat
    bare = "selectObject: grid\nfor tier to 3\nRemove tier: 5\nendfor"
    for kind, reader in READERS.items():
        screen.start(praat.opening(grid, reader), "View & Edit", bare)
        seconds = spent(
            screen, lambda: (choose(screen, screen.window("weather"), "annotate"), screen.until(praat.leftovers))
        )
        print(f"hour, {kind} in the editor: annotate {seconds:.1f} s")
        screen.kill()


def main(parts: list[str]) -> None:
    with TemporaryDirectory() as scratch:
        praat = Praat("praat", Path(scratch, "home"))
        if "sentence" in parts:
            sentence(praat)
        with open_screen(praat, "Xvfb", "xdotool") as screen:
            if "steps" in parts:
                annotate_corpus(small := shutil.copytree(EXAMPLES, Path(scratch, "small")))
                reviews("sentences", screen, small, 5)
            if "hour" in parts:
                make_hours(hours := Path(scratch, "hours"))
                reviews("hour", screen, hours, STEPS)
                annotating(screen, hours / "a/weather.TextGrid")


if __name__ == "__main__":
    main(sys.argv[1:] or ["sentence", "steps", "hour"])
