import json
import shutil
import struct
import subprocess
import unicodedata
from pathlib import Path

import parselmouth
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from parselmouth.praat import call

from praat_dualglob.errors import DualGlobError, UsageError
from praat_dualglob.textgrid.grid import MAX_GRID_MB, Grid, read_grid
from praat_dualglob.textgrid.praat import build_textgrid
from praat_dualglob.textgrid.tiers import Item, Tier

SAMPLES = Path(__file__).parent.parent / "data" / "textgrids"
EXPECTED = json.loads((SAMPLES / "expected.json").read_text(encoding="utf-8"))
BASE = (SAMPLES / "base_utf8.TextGrid").read_text(encoding="utf-8")
BINARY = (SAMPLES / "binary.TextGrid").read_bytes()
REFUSED = {
    "count_too_large": "tier 4 .tones. says it has 4 points, but has 3",
    "count_too_small_first_tier": "tier 1 .AP. says it has 4 intervals, but has 5",
    "decimal_comma": "line 17: .*decimal comma",
    "empty_file": "empty",
    "latin1": "--encoding",
    "no_leading_zero": "line 17: .*leading zero",
    "no_space_around_equals": "no space after '='",
    "not_a_textgrid": "PitchTier",
    "reversed_interval": "notes.*2 s is reversed",
    "same_time_points": "tones.*same time at 0.4 s.*'H'",
    "tier_count_too_small": "says 3 tiers, but there are 4",
    "truncated_at_tier": "truncated.*says 4 tiers, but there are 3",
    "truncated_mid_file": "truncated.*syllable",
    "unescaped_quote": "line 102: .*quote",
    "zero_length_interval": "notes.*zero length at 1 s.*확인 필요",
}
READABLE = sorted(set(EXPECTED) - set(REFUSED))
NEW = (
    Tier("가 - dg-pattern", (Item(0.3, 1.05, 'LH "누나"'), Item(1.8, 2.4, "HL"))),
    Tier("가 - dg-tones", (Item(0.5, 0.5, "L"), Item(0.50001, 0.50001, "Ha")), is_points=True),
)


def sample(name):
    return read_grid(SAMPLES / f"{name}.TextGrid")


def reread(folder, data, **options):
    path = folder / "a.TextGrid"
    path.write_bytes(data.encode() if isinstance(data, str) else data)
    return read_grid(path, **options)


def exact_tiers(textgrid):
    """Each tier as Praat itself reports it, with nothing tidied."""
    tiers = []
    for number in range(1, call(textgrid, "Get number of tiers") + 1):
        if call(textgrid, "Is interval tier", number):
            noun, queries = "intervals", ["start time of interval", "end time of interval", "label of interval"]
        else:
            noun, queries = "points", ["time of point", "label of point"]
        indices = range(1, call(textgrid, f"Get number of {noun}", number) + 1)
        items = [[call(textgrid, f"Get {query}", number, index) for query in queries] for index in indices]
        tiers.append((call(textgrid, "Get tier name", number), items))
    return tiers


@pytest.mark.parametrize(("name", "cause"), REFUSED.items())
def test_a_broken_file_is_refused_with_its_cause(name, cause):
    with pytest.raises(DualGlobError, match=cause):
        sample(name)


@pytest.mark.parametrize("name", READABLE)
def test_content_and_form_survive_adding_tiers(name, tmp_path):
    grid, meant = sample(name), EXPECTED[name]["grid"]
    saved = reread(tmp_path, grid.with_tiers(NEW).to_bytes())
    tiers = [(tier["name"], sorted(tier["items"])) for tier in meant["tiers"]]
    if name == "zero_intervals":
        tiers[2] = ("notes", [[0, 3, ""]])
    assert exact_tiers(saved.textgrid)[:-2] == tiers
    assert (saved.start_s, saved.end_s, saved.form) == (meant["xmin"], meant["xmax"], grid.form)
    assert [(tier.name, tier.items) for tier in saved.tiers[-2:]] == [(tier.name, tier.items) for tier in NEW]
    assert saved.tiers == grid.with_tiers(NEW).tiers


@pytest.mark.parametrize(
    "name",
    [
        *(name for name in READABLE if EXPECTED[name]["written_by"].startswith("praat")),
        *["cp949", "cr", "crlf", "utf16le_bom", "utf16le_no_bom", "utf8_bom"],
    ],
)
def test_removing_our_tiers_gives_back_the_very_bytes(name, tmp_path):
    grid = sample(name)
    saved, count = reread(tmp_path, grid.with_tiers(NEW).to_bytes()), len(grid.tiers)
    assert saved.with_tiers([], remove=[count + 1, count + 2]).to_bytes() == grid.raw


@pytest.mark.skipif(not shutil.which("praat"), reason="needs Praat")
def test_real_praat_opens_every_format(tmp_path):
    names = ["base_utf8", "utf16be_praat_default", "utf16le_bom", "crlf", "short", "chronological", "binary"]
    script = ""
    for name in names:
        (tmp_path / name).write_bytes(sample(name).with_tiers(NEW).to_bytes())
        script += f'Read from file: "{name}"\na$ = Get label of interval: 5, 2\nappendFileLine: "said", a$\n'
    (tmp_path / "read.praat").write_text(script)
    subprocess.run([shutil.which("praat"), "--run", tmp_path / "read.praat"], env={"HOME": str(tmp_path)}, check=True)
    assert (tmp_path / "said").read_text(encoding="utf-16").splitlines() == ['LH "누나"'] * len(names)


def test_the_view_is_stripped_composed_and_without_empty_intervals():
    assert sample("nfd_hangul").tiers == sample("base_utf8").tiers
    assert sample("syllable_padded").tiers[1] == sample("base_utf8").tiers[1]
    assert sample("label_only_space").tiers[2] == Tier("notes", (), number=3)
    assert sample("overlap").tiers[2].items == tuple(
        Item(*item) for item in EXPECTED["overlap"]["grid"]["tiers"][2]["items"] if item[2]
    )


def test_encoding_names_the_encoding_of_files_that_are_not_unicode():
    grid = read_grid(SAMPLES / "latin1.TextGrid", encoding="latin1")
    assert grid.tiers[2].items[0].text == "café"
    assert b'"caf\xe9"' in grid.with_tiers([Tier("x", ())]).to_bytes()
    with pytest.raises(DualGlobError, match="cannot hold '가'"):
        grid.with_tiers(NEW).to_bytes()
    for name in ("base_utf8", "utf16be_praat_default"):
        assert read_grid(SAMPLES / f"{name}.TextGrid", encoding="latin1").tiers == sample("base_utf8").tiers
    with pytest.raises(UsageError, match="klingon"):
        read_grid(SAMPLES / "latin1.TextGrid", encoding="klingon")


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (BASE.replace("size = 5", "size = 1000000000"), "1,000,000,000 intervals, but has 5"),
        (BASE.replace("size = 4", "size = 1000000000"), "1,000,000,000 tiers"),
        (BINARY[:0x26] + struct.pack(">i", 10**9) + BINARY[0x2A:], "truncated or damaged"),
        (BINARY[:0x4B] + struct.pack(">i", 10**9) + BINARY[0x4F:], "truncated or damaged"),
        (BINARY[:0x26] + struct.pack(">i", 3) + BINARY[0x2A:], "would drop"),
        (BINARY[:0x25] + b"\0", "no tiers"),
        (BASE[: BASE.index("<exists>")] + "<absent>\n", "no tiers"),
        (BASE.replace("number = 2.6", "number = 2,6"), "decimal comma"),
        (BASE.replace("number = 2.6", "number = --undefined--"), "tones.*--undefined--"),
        (BASE.replace("xmax = 2.7", "xmax = --undefined--"), "undefined"),
        (BASE.replace("size = 3 \n        points", "size = 2 \n        points"), "says it has 2 points, but has 3"),
        (BASE.replace('"TextTier"', '"PointTier"'), "class 'PointTier'"),
        (BASE + "\0" * 100, "null bytes"),
        (BASE + BASE, "class 'ooTextFile'"),
        ("word,start,end\n", "not a TextGrid"),
    ],
    ids=lambda value: value if len(value) < 50 and isinstance(value, str) else "",
)
def test_other_damage(data, cause, tmp_path):
    with pytest.raises(DualGlobError, match=cause):
        reread(tmp_path, data)


def test_a_file_over_the_limit_is_refused_unread(tmp_path):
    with (tmp_path / "a.TextGrid").open("wb") as file:
        file.truncate((MAX_GRID_MB + 1) * 10**6)
    with pytest.raises(DualGlobError, match=f"limit is {MAX_GRID_MB} MB"):
        read_grid(tmp_path / "a.TextGrid")


def test_quotes_in_comments_and_commas_in_labels_are_no_faults(tmp_path):
    text = BASE.replace("item []:", 'item []: ! a "second" pass, 1,5 "').replace("확인 필요", "1,5! =.5")
    assert reread(tmp_path, text).tiers[2].items[0].text == "1,5! =.5"


def test_the_old_short_header_stays_short(tmp_path):
    text = (SAMPLES / "short.TextGrid").read_text(encoding="utf-8").replace('"\nObject class = ', ' short"\n')
    assert reread(tmp_path, text).with_tiers(NEW).to_bytes() == sample("short").with_tiers(NEW).to_bytes()


def test_a_new_tier_takes_the_place_of_its_namesake():
    grid = sample("base_utf8").with_tiers([*NEW, Tier("mine", ())])
    changed = grid.with_tiers([Tier("last", ()), Tier(NEW[0].name, ()), Tier("AP", ())], remove=[1, 3, 5])
    names = ["AP", "syllable", "tones", NEW[0].name, NEW[1].name, "mine", "last"]
    assert [(tier.number, tier.name) for tier in changed.tiers] == list(enumerate(names, 1))
    assert Grid.from_praat(changed.textgrid).tiers == changed.tiers
    assert Grid.from_praat(grid.textgrid).tiers == grid.tiers


def test_the_same_tiers_again_leave_a_foreign_layout_alone(tmp_path):
    text = sample("base_utf8").with_tiers(NEW).to_bytes().replace(b"    ", b"\t")
    assert reread(tmp_path, text).with_tiers(NEW, remove=[5, 6]).to_bytes() == text


def test_new_items_are_cut_to_the_grid():
    new = [Tier("a", (Item(2, 3.02, "y"), Item(-1, 1, "x"))), Tier("b", (Item(9, 9, "L"),), is_points=True)]
    grid = sample("base_utf8").with_tiers(new)
    assert (grid.start_s, grid.end_s) == (0, 3)
    assert exact_tiers(grid.textgrid)[4:] == [("a", [[0, 1, "x"], [1, 2, ""], [2, 3, "y"]]), ("b", [[3, "L"]])]


@pytest.mark.parametrize(
    ("tier", "cause"),
    [
        (Tier("t", (Item(1, 1, "L"), Item(1, 1, "H")), is_points=True), "two points at 1 s"),
        (Tier("t", (Item(0, 2, "a"), Item(1, 3, "b"))), "overlapping"),
        (Tier("t", (Item(4, 5, "a"),)), "outside"),
    ],
)
def test_nothing_new_is_dropped_in_silence(tier, cause):
    with pytest.raises(DualGlobError, match=cause):
        sample("base_utf8").with_tiers([tier])


def test_a_grid_built_from_nothing_has_no_gaps():
    built = build_textgrid([Tier("a", (Item(1, 2, "x"),))], 0, 3)
    assert exact_tiers(built) == [("a", [[0, 1, ""], [1, 2, "x"], [2, 3, ""]])]


def test_the_callers_object_is_neither_changed_nor_shared():
    theirs = parselmouth.TextGrid(1, 2, ["a", "b"], ["b"])
    grid = Grid.from_praat(theirs)
    assert len(grid.with_tiers([Tier("c", ())], remove=[1]).tiers) == 2
    assert exact_tiers(theirs) == [("a", [[1, 2, ""]]), ("b", [])]
    call(theirs, "Remove tier", 1)
    assert len(exact_tiers(grid.textgrid)) == 2


LABELS = st.text(st.sampled_from([*'a 한"!=\\\n\t,1.<>😀ʰ\u2028', *unicodedata.normalize("NFD", "눈")]), max_size=6)
TIMES = st.lists(st.floats(0.001, 9.999), unique=True, max_size=6).map(sorted)


@settings(max_examples=60, deadline=None, derandomize=True, database=None)
@given(
    tiers=st.lists(st.tuples(LABELS, st.booleans(), TIMES), min_size=1, max_size=3),
    labels=st.data(),
    kind=st.sampled_from(["text", "short text", "chronological text", "binary"]),
    encoding=st.sampled_from(["utf-8", "utf-8-sig", "utf-16", "utf-16-be"]),
    line_end=st.sampled_from(["\n", "\r\n"]),
)
def test_any_grid_comes_back_and_a_second_run_changes_nothing(
    tiers, labels, kind, encoding, line_end, tmp_path_factory
):
    textgrid = parselmouth.TextGrid(0, 10, ["first"])
    for number, (name, is_points, times) in enumerate(tiers, 2):
        call(textgrid, "Insert point tier" if is_points else "Insert interval tier", number, "x")
        call(textgrid, "Set tier name", number, name.replace("\n", " "))
        for index, time in enumerate(times, 1):
            if is_points:
                call(textgrid, "Insert point", number, time, labels.draw(LABELS))
            else:
                call(textgrid, "Insert boundary", number, time)
                call(textgrid, "Set interval text", number, index, labels.draw(LABELS))
    folder = tmp_path_factory.getbasetemp()
    call("Text writing preferences", "UTF-8")
    call(textgrid, f"Save as {kind} file", str(folder / "b"))
    original = (folder / "b").read_bytes()
    if kind != "binary":
        original = original.decode().replace("\r\n", "\n").replace("\n", line_end).encode(encoding)
    saved = reread(folder, reread(folder, original).with_tiers(NEW).to_bytes())
    ours = [tier.number for tier in saved.tiers[-2:]]
    assert saved.with_tiers(NEW, remove=ours).to_bytes() == saved.raw
    assert saved.with_tiers([], remove=ours).to_bytes() == original
