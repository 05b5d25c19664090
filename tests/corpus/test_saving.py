import itertools
import os
import signal
import stat
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from pathlib import Path

import pytest

from praat_dualglob.errors import DualGlobError
from praat_dualglob.storage import saving
from praat_dualglob.storage.saving import save_grid, write_atomically
from praat_dualglob.textgrid.grid import read_grid
from praat_dualglob.textgrid.tiers import Item, Tier

SAMPLE = Path(__file__).parent.parent / "data" / "textgrids" / "base_utf8.TextGrid"
ORIGINAL = SAMPLE.read_bytes()
THEIRS = ORIGINAL.replace(b'"L%"', b'"HL%"')
BACKUP = ".dualglob-backups/1/a.TextGrid"
posix = pytest.mark.skipif(sys.platform == "win32", reason="needs fork, signals or POSIX permissions")


def labelled(text="LH"):
    return read_grid(SAMPLE).with_tiers([Tier("dg-pattern", (Item(0.3, 1.05, text),))])


def place(folder):
    folder.mkdir(exist_ok=True)
    (folder / "a.TextGrid").write_bytes(ORIGINAL)
    return folder / "a.TextGrid"


def files(folder):
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def start_child(action):
    """The child's status is 0 if the action returns a true value, 1 if a false one and 2 if it raises."""
    if pid := os.fork():
        return pid
    status = 2
    try:
        status = 0 if action() else 1
    finally:
        os._exit(status)


def wait(pid):
    return os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1])


def is_refused(action, cause):
    with pytest.raises(DualGlobError, match=cause):
        action()
    return True


@contextmanager
def at_line(step, action):
    """Do something just before the `step`th line that saving runs. Yields a list that then holds its function."""
    lines, reached = itertools.count(), []

    def trace(frame, event, _):
        if frame.f_code.co_filename != saving.__file__:
            return None
        if event == "line" and next(lines) == step:
            reached.append(frame.f_code.co_name)
            action()
        return trace

    before = sys.gettrace()
    sys.settrace(trace)
    try:
        yield reached
    finally:
        sys.settrace(before)


def test_each_change_has_a_backup_of_its_own(tmp_path):
    target, first, second = place(tmp_path), labelled("LH"), labelled("HH")
    os.utime(target, (10**9, 10**9))
    assert save_grid(first.to_bytes(), target, expected=ORIGINAL)
    assert save_grid(second.to_bytes(), target, expected=first.to_bytes())
    assert files(tmp_path) == {
        "a.TextGrid": second.to_bytes(),
        BACKUP: ORIGINAL,
        ".dualglob-backups/2/a.TextGrid": first.to_bytes(),
    }
    assert (tmp_path / BACKUP).stat().st_mtime == 10**9


def test_equal_bytes_touch_nothing(tmp_path):
    target = place(tmp_path)
    before = target.stat().st_mtime_ns, tmp_path.stat().st_mtime_ns
    assert not save_grid(read_grid(target).to_bytes(), target, expected=ORIGINAL)
    assert (target.stat().st_mtime_ns, tmp_path.stat().st_mtime_ns) == before


def test_a_new_file_gets_its_folders_and_no_backup(tmp_path):
    assert save_grid(labelled().to_bytes(), tmp_path / "out" / "s01" / "a.TextGrid", expected=None)
    assert files(tmp_path) == {"out/s01/a.TextGrid": labelled().to_bytes()}


@pytest.mark.parametrize("expected", [None, THEIRS], ids=["appeared", "changed"])
def test_an_unexpected_target_is_left_alone(expected, tmp_path):
    with pytest.raises(DualGlobError, match="changed by something else"):
        save_grid(labelled().to_bytes(), place(tmp_path), expected=expected)
    assert files(tmp_path) == {"a.TextGrid": ORIGINAL}


def test_a_read_only_file_is_respected(tmp_path):
    target = place(tmp_path)
    target.chmod(0o444)
    assert is_refused(lambda: save_grid(labelled().to_bytes(), target, expected=ORIGINAL), "read-only")
    assert is_refused(lambda: write_atomically(target, b"x"), "read-only")
    assert files(tmp_path) == {"a.TextGrid": ORIGINAL}


@posix
def test_permissions_and_links_stay(tmp_path):
    target, link = place(tmp_path / "real"), tmp_path / "link.TextGrid"
    target.chmod(0o640)
    link.symlink_to(target)
    assert save_grid(labelled().to_bytes(), link, expected=ORIGINAL)
    assert link.is_symlink()
    assert files(target.parent) == {"a.TextGrid": labelled().to_bytes(), BACKUP: ORIGINAL}
    assert stat.S_IMODE(target.stat().st_mode) == 0o640


def test_a_backup_shares_nothing_with_another_name_of_the_file(tmp_path):
    target = place(tmp_path)
    os.link(target, tmp_path / "twin")
    save_grid(labelled().to_bytes(), target, expected=ORIGINAL)
    (tmp_path / "twin").write_bytes(THEIRS)
    assert (tmp_path / BACKUP).read_bytes() == ORIGINAL


@posix
def test_a_kill_at_any_line_loses_nothing_and_the_next_run_cleans_up(tmp_path):
    grid, states = labelled(), set()
    for step in itertools.count():
        target = place(tmp_path / str(step))

        def save(step=step, target=target):
            tempfile.tempdir = str(tmp_path)
            with at_line(step, lambda: os.kill(os.getpid(), signal.SIGKILL)):
                return save_grid(grid.to_bytes(), target, expected=ORIGINAL)

        status, left = wait(start_child(save)), files(target.parent)
        assert left["a.TextGrid"] == ORIGINAL or (left["a.TextGrid"], left[BACKUP]) == (grid.to_bytes(), ORIGINAL)
        states.add((left["a.TextGrid"] == ORIGINAL, len(left)))
        save_grid(grid.to_bytes(), target, expected=left["a.TextGrid"])
        assert files(target.parent) == {"a.TextGrid": grid.to_bytes(), BACKUP: ORIGINAL}
        if status != -signal.SIGKILL:
            break
    assert status == 0
    assert states == {(True, 1), (True, 2), (True, 3), (False, 2)}


def test_ctrl_c_at_any_line_loses_nothing(tmp_path):
    grid = labelled()
    for step in itertools.count():
        target = place(tmp_path / str(step))
        with suppress(KeyboardInterrupt), at_line(step, lambda: signal.raise_signal(signal.SIGINT)) as reached:
            save_grid(grid.to_bytes(), target, expected=ORIGINAL)
        left = files(target.parent)
        assert left.pop(BACKUP, ORIGINAL) == ORIGINAL
        if sys.platform == "win32":  # which cannot remove a temporary that is still open; the next run does
            left = {name: data for name, data in left.items() if not name.endswith(".tmp")}
        assert left in ({"a.TextGrid": ORIGINAL}, {"a.TextGrid": grid.to_bytes()})
        if not reached:
            break
    assert step > 50


def test_a_save_from_praat_at_any_line_wins(tmp_path):
    grid = labelled()
    for step in itertools.count():
        target = place(tmp_path / str(step))
        with suppress(DualGlobError), at_line(step, lambda target=target: target.write_bytes(THEIRS)) as reached:
            save_grid(grid.to_bytes(), target, expected=ORIGINAL)
        if not reached:
            break
        assert target.read_bytes() == THEIRS, reached
        assert set(files(target.parent)) <= {"a.TextGrid", BACKUP}
    assert step > 50


@posix
def test_of_several_runs_at_once_exactly_one_writes(tmp_path):
    grids = [labelled(text) for text in ("LH", "HH", "LL")]
    for attempt in range(10):
        target = place(tmp_path / str(attempt))
        gate, opener = os.pipe()

        def save(grid, target=target, gate=gate):
            os.read(gate, 1)
            with suppress(DualGlobError):
                return save_grid(grid.to_bytes(), target, expected=ORIGINAL)

        children = [start_child(lambda grid=grid, save=save: save(grid)) for grid in grids]
        os.write(opener, b"go!")
        statuses = [wait(child) for child in children]
        os.close(gate)
        os.close(opener)
        assert sorted(statuses) == [0, 1, 1]
        assert files(target.parent) == {"a.TextGrid": grids[statuses.index(0)].to_bytes(), BACKUP: ORIGINAL}


@posix
def test_a_full_disk(tmp_path):
    import resource

    target, grid, unchanged = place(tmp_path), labelled(), read_grid(SAMPLE)
    (tmp_path / "table.csv").write_bytes(b"old")

    def save():
        resource.setrlimit(resource.RLIMIT_FSIZE, (1000, 1000))
        is_refused(lambda: read_grid(target), "disk is full")
        is_refused(lambda: save_grid(grid.to_bytes(), target, expected=ORIGINAL), "disk is full")
        is_refused(lambda: save_grid(unchanged.to_bytes(), tmp_path / "table.csv", expected=b"old"), "disk is full")
        return is_refused(lambda: write_atomically(tmp_path / "table.csv", ORIGINAL), "table.csv.*disk is full")

    assert wait(start_child(save)) == 0
    assert files(tmp_path) == {"a.TextGrid": ORIGINAL, "table.csv": b"old"}


@posix
@pytest.mark.parametrize("closed", [".", ".dualglob-backups"])
def test_a_read_only_folder(closed):
    grid = labelled()
    with tempfile.TemporaryDirectory() as name:  # Only its owner can enter pytest's own folder.
        folder = Path(name)
        target = place(folder)
        target.chmod(0o666)
        folder.chmod(0o777)
        (folder / closed).mkdir(exist_ok=True)
        (folder / closed).chmod(0o555)

        def save():
            if os.geteuid() == 0:
                os.setuid(65534)
            return is_refused(lambda: save_grid(grid.to_bytes(), target, expected=ORIGINAL), "read-only")

        assert wait(start_child(save)) == 0
        assert files(folder) == {"a.TextGrid": ORIGINAL}


@posix
def test_a_sweep_spares_the_temporary_of_a_live_run(tmp_path):
    with ThreadPoolExecutor(1) as other:
        with saving._locked(tmp_path / "a"), saving._staged(tmp_path / "a", b"a") as temporary:
            saving._sweep.cache_clear()
            written = other.submit(write_atomically, tmp_path / "b", b"b")
            with pytest.raises(TimeoutError):
                written.result(0.3)
            assert temporary.read_bytes() == b"a"
        written.result()
    assert files(tmp_path) == {"b": b"b"}


def test_write_atomically(tmp_path):
    write_atomically(tmp_path / "new" / "표.csv", b"one")
    write_atomically(tmp_path / "new" / "표.csv", b"two")
    assert is_refused(lambda: write_atomically(tmp_path / "new", b"x"), "was not saved")
    assert files(tmp_path) == {"new/표.csv": b"two"}


@posix
def test_a_pipe_is_written_to_and_not_replaced(tmp_path):
    os.mkfifo(tmp_path / "pipe")
    with os.fdopen(os.open(tmp_path / "pipe", os.O_RDONLY | os.O_NONBLOCK), "rb") as reader:
        write_atomically(tmp_path / "pipe", b"rows")
        assert reader.read() == b"rows"
