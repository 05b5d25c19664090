"""Remake the guide's picture: `python -m tests.plugin.screenshot`. Needs Praat, Xvfb, xdotool and ImageMagick."""

import subprocess
from pathlib import Path
from tempfile import TemporaryDirectory

from tests.plugin.driving import Praat, Reviewer, choose, open_screen

ROOT = Path(__file__).parents[2]
WIDTH, HEIGHT = 1280, 560
PREFERENCES = f"""\
TextGridEditor.shellWidth: {WIDTH}
TextGridEditor.shellHeight: {HEIGHT}
TextGridEditor.showSelectionViewer: 0
TextGridArea.fontSize: 12
TextGridArea.showNumberOf: nothing
SoundAnalysisArea.spectrogram.show: 0
SoundAnalysisArea.pitch.viewFrom: 120
SoundAnalysisArea.pitch.viewTo: 300
"""


def main():
    with TemporaryDirectory() as scratch:
        praat = Praat("praat", Path(scratch, "home"))
        with open_screen(praat, "Xvfb", "xdotool", PREFERENCES) as screen:
            without_the_answers = "selectObject: grid\nRemove tier: 3\nRemove tier: 3\nplusObject: sound"
            opening = praat.opening(ROOT / "examples/woman/weather.TextGrid")
            screen.start(opening, without_the_answers, praat.entry("annotate"), "View & Edit")
            editor = screen.window("TextGrid weather")
            choose(screen, editor, "review")
            question = Reviewer(screen).question()
            screen.send("editor: 2", "Zoom: 0.2, 4.06")
            shots = []
            for window in (editor, question):
                screen.xdotool("windowraise", window, "mousemove", 1365, 767)
                screen.rest()
                shots.append(Path(scratch, f"{window}.png"))
                subprocess.run(["import", "-window", window, shots[-1]], env=praat.environment, check=True)
        frame = ["-bordercolor", "gray60", "-border", "1", "-gravity", "center", "-background", "white", "-smush", "12"]
        out = ROOT / "docs/images/praat.png"
        subprocess.run(["convert", *shots, *frame, "+repage", "+dither", "-colors", "128", "-strip", out], check=True)


if __name__ == "__main__":
    main()
