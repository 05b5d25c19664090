"""Real Praat with the plugin installed, in a home folder of the test's own."""

import os
import subprocess
import time
from collections import deque
from contextlib import ExitStack, contextmanager
from itertools import count
from pathlib import Path

from praat_dualglob.ktobi.patterns import PATTERNS
from praat_dualglob.plugin.installing import FOLDER_NAME, install

PATIENCE_S = 180  # Only a failing test waits this long.
FIRST_BUTTON = {"6.3": 271, "6.4": 306, "7.0": 376}  # by Praat's version
BUTTONS = {"annotate": 0, "options": 35, "review": 70}
TIER_MENU = {"annotate": 294, "selected": 319, "review": 369}
PAUSE = {"stop": 178, "back": 272, "skip": 366, "ok": 460, "cancel": 230}
ROW, GROUP_GAP, LAST_ROW = 26, 12, 79  # pixels between round buttons, and from the last to the window's foot
ENDINGS = ("", "L%", "H%", "LH%", "HL%", "LHL%", "another")
ANY_AP = ("most doubtful first", "", "", "", "", "anywhere")
IN_ORDER = ("file by file", *ANY_AP[1:])
PLAIN_FIGURE = ("Hertz", 0, 0, 0, 0, "")
TRUST = ("windowraise", "%1", "mousemove", "--window", "%1", 350, 330, "click", 1)


def quoted(value):
    return str(value) if isinstance(value, int | float) else '"' + str(value).replace('"', '""') + '"'


class Praat:
    def __init__(self, program, home):
        self.program, self.home = program, home
        self.plugin = home / ".praat-dir" / FOLDER_NAME
        kept = {name: value for name, value in os.environ.items() if not name.startswith(("XDG_", "DISPLAY"))}
        self.environment = kept | {"HOME": str(home), "LANG": "C.UTF-8", "NO_AT_BRIDGE": "1", "BROWSER": "true"}
        self._numbers = count()
        version = subprocess.run([program, "--version"], env=self.environment, capture_output=True, text=True).stdout
        self.version = version.split()[1][:3]
        self.trust = [] if self.version < "7" else ["--FULL-TRUST"]
        install(self.plugin)
        self._installed = set(self.plugin.iterdir())

    quoted = staticmethod(quoted)

    def entry(self, script, *fields):
        """The script line that does what a menu entry does."""
        return f"runScript: {', '.join(map(quoted, (self.plugin / f'{script}.praat', *fields)))}"

    def asking_for_a_review(self, *, ending=False):
        """What starting one does, or Stop, for a Praat without windows."""
        lines = (
            "@start",
            "@takeRecording",
            f"home$ = {quoted(self.plugin)}",
            '@tell: "ending", "1"' * ending,
            '@ask: "review"',
        )
        script = self.script(*lines, "@finish", (self.plugin / "tool.praat").read_text())
        return f"runScript: {quoted(script)}"

    def opening(self, grid_path, reader="Read from file"):
        sound = quoted(grid_path.with_suffix(".wav"))
        return f"sound = {reader}: {sound}\ngrid = Read from file: {quoted(grid_path)}\nplusObject: sound"

    def script(self, *lines):
        path = self.home.parent / f"script{next(self._numbers)}.praat"
        path.write_text("\n".join(lines) + "\n", "utf-16")
        return str(path)

    def run(self, *lines, fails=False):
        """What the script prints, or its error message."""
        command = [self.program, *self.trust, "--run", self.script(*lines)]
        done = subprocess.run(command, env=self.environment, capture_output=True, text=True, timeout=PATIENCE_S)
        assert bool(done.returncode) == fails, done.stdout + done.stderr
        assert self.leftovers() == []
        return done.stderr if fails else done.stdout

    def leftovers(self):
        return sorted(set(self.plugin.iterdir()) - self._installed)


class Screen:
    """Praat's windows on a display of their own. The positions are those of Debian's builds."""

    def __init__(self, praat, xdotool, stack):
        self.praat, self._xdotool, self._stack = praat, xdotool, stack

    def start(self, *lines):
        for stale in self.praat.home.rglob("pid*"):
            stale.unlink()
        ready = self.praat.home.parent / "ready"
        ready.unlink(missing_ok=True)
        script = self.praat.script(*lines, f'writeFile: {quoted(ready)}, "1"')
        command = [self.praat.program, "--hide-picture", "--new-send", script]
        self.process = subprocess.Popen(command, env=self.praat.environment, stderr=subprocess.DEVNULL)
        self._stack.callback(self.kill)
        self.until(ready.exists)
        self.window("Praat Objects")

    def kill(self):
        self.process.kill()
        self.process.wait()

    def until(self, probe):
        deadline = time.monotonic() + PATIENCE_S
        while not (found := probe()):
            assert self.process.poll() is None, "Praat has crashed"
            assert time.monotonic() < deadline, f"waited in vain, with the windows {self.windows()}"
            if self.praat.trust:  # Praat 7 asks whether to trust the script.
                self.xdotool("search", "--onlyvisible", "--name", "Trust window", *TRUST)
            time.sleep(0.03)
        return found

    def rest(self):
        """Wait until Praat has drawn its windows and awaits input. Kept from the CPU, it would not be asleep."""
        stat = Path(f"/proc/{self.process.pid}/stat")
        seen = deque(maxlen=3)

        def is_resting():
            seen.append(stat.read_text().rpartition(")")[2].split()[0] == "S" and not self.praat.leftovers())
            return sum(seen) == seen.maxlen

        self.until(is_resting)

    def ended(self):
        """Wait until a review has written its decisions."""
        self.until(lambda: not list(self.praat.home.parent.rglob("*journal")))
        self.rest()

    def xdotool(self, *arguments):
        command = [self._xdotool, *map(str, arguments)]
        return subprocess.run(command, env=self.praat.environment, capture_output=True, text=True).stdout

    def windows(self):
        found = self.xdotool("search", "--onlyvisible", "--class", "praat").split()
        # One that has closed meanwhile gives no line, and a dialog an empty one.
        return {each: line.strip() for each in found if (line := self.xdotool("getwindowname", each))}

    def has_dialog(self):
        return "" in self.windows().values()

    def window(self, title, *, other_than=()):
        return self.until(
            lambda: next((k for k, name in self.windows().items() if title in name and k not in other_than), None)
        )

    def size(self, window):
        geometry = dict(line.split("=") for line in self.xdotool("getwindowgeometry", "--shell", window).split())
        return int(geometry["WIDTH"]), int(geometry["HEIGHT"])

    def click(self, window, x, y, *, button=1, times=1):
        self.rest()
        self.xdotool("windowraise", window, "mousemove", "--window", window, x, y, "click", "--repeat", times, button)

    def send(self, *lines):
        """Run script lines in the live Praat, and wait until they are done."""
        done = self.praat.home.parent / "sent"
        done.unlink(missing_ok=True)
        self.launch(*lines, f'writeFile: {quoted(done)}, "1"')
        self.until(lambda: done.exists() or self.has_dialog())
        assert done.exists(), "Praat shows an error"

    def launch(self, *lines):
        # Sending is a signal, which would cut short Praat's wait for the tool.
        self.rest()
        command = [self.praat.program, "--send", self.praat.script(*lines)]
        subprocess.run(command, env=self.praat.environment, capture_output=True, timeout=PATIENCE_S)


@contextmanager
def open_screen(praat, xvfb, xdotool, preferences=""):
    # Without a PulseAudio server Praat would wait for ever to play; through ALSA it gives up at once.
    for name in (".praat-dir/prefs5", ".config/praat/Preferences.txt"):
        (praat.home / name).parent.mkdir(parents=True, exist_ok=True)
        (praat.home / name).write_text(f"Audio.outputSoundSystem: ALSA via PortAudio\n{preferences}")
    (praat.home / ".asoundrc").write_text("pcm.!default { type null }\n")
    with ExitStack() as stack:
        command = [xvfb, "-displayfd", "1", "-nolisten", "tcp", "-noreset", "-screen", "0", "1366x768x24"]
        display = stack.enter_context(subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL))
        stack.callback(display.terminate)
        praat.environment["DISPLAY"] = f":{int(display.stdout.readline())}"
        yield Screen(praat, xdotool, stack)


class Reviewer:
    def __init__(self, screen):
        self.screen, self.answered = screen, []

    def question(self):
        return self.screen.window("Pause", other_than=self.answered)

    def press(self, button, *, second=False, ending=None, phrasing=0, phrasings=3, menu=None, menu_row=-1):
        """`phrasings` counts that list's rows, since the others are found from the window's foot."""
        window = self.question()
        self.screen.rest()
        height = self.screen.size(window)[1]
        assert height < 720
        last_ending = height - LAST_ROW - phrasings * ROW - GROUP_GAP
        rows = [height - LAST_ROW - (phrasings - 1 - phrasing) * ROW] if phrasing else []
        if ending is not None:
            rows.append(last_ending - (len(ENDINGS) - 1 - ENDINGS.index(ending)) * ROW)
        if second:
            rows.append(last_ending - (len(ENDINGS) + 1) * ROW - GROUP_GAP)
        for y in rows:
            self.screen.click(window, 278, y)
        if menu:  # The wheel steps through a menu.
            self.screen.click(window, 380, menu_row % height, button=5, times=menu)
        self.screen.click(window, PAUSE[button], height - 36)
        self.answered.append(window)

    def label_blind(self, pattern, **more):
        height = self.screen.size(self.question())[1]
        self.press("ok", phrasings=2, menu=PATTERNS.index(pattern) + 1, menu_row=height - 458, **more)


def press(screen, button):
    screen.click(screen.window("Praat Objects"), 397, FIRST_BUTTON[screen.praat.version] + BUTTONS[button])


def choose(screen, editor, entry):
    before = screen.windows()
    screen.click(editor, 407, 14)
    screen.window("", other_than=before)
    screen.rest()
    time.sleep(0.5)  # GTK takes an earlier click for the end of the one that opened the menu.
    screen.xdotool("mousemove", "--window", editor, 470, TIER_MENU[entry], "click", 1)
