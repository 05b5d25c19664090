import csv
import io
import subprocess
import sys

import numpy as np
import openpyxl
import pytest

from praat_dualglob.errors import UsageError
from praat_dualglob.ktobi.patterns import PATTERNS
from praat_dualglob.model.recipe import DEFAULT, PAPER
from praat_dualglob.settings import Settings
from praat_dualglob.training.data.kinds import read_data
from praat_dualglob.training.data.sheets import parse_columns

APS = [
    ("s1", "여", "영미가", "LHH", [180.5, 190.5, None, 230.5, 235.5, 240.5]),
    ("s1", "여", "사과를", "HH", [250.5, 251.5, 252.5, 255.5]),
    ("s2", "male", "나는", "LH", [100.5, 105.5, 120.5]),
]
CLEAN = [(s, {"여": "F", "male": "M"}[x], t, len(t), p, [v for v in f0 if v]) for s, x, t, p, f0 in APS]
HEADER = ["speaker", "sex", "text", "label"]


def wide(unvoiced="", header=HEADER, frame="f0_{}"):
    rows = [[*ap[:4], *(value or unvoiced for value in (ap[4] + [None] * 12)[:12])] for ap in APS]
    return [[*header, *(frame.format(number) for number in range(1, 13))], *rows]


def long():
    rows = [[i, *ap[:4], n, value or 0] for i, ap in enumerate(APS) for n, value in enumerate(ap[4])]
    return [["id", *HEADER, "frame", "f0"], *rows]


def as_text(rows, delimiter=","):
    text = io.StringIO()
    csv.writer(text, delimiter=delimiter).writerows(rows)
    return text.getvalue()


def voices(path, **options):
    return read_data(path, **options).utterances(PAPER)


def content(path, **options):
    return [
        (v.speaker, v.sex, p.text, len(p.syllables), p.pattern, v.track.f0_hz[np.isfinite(v.track.f0_hz)].tolist())
        for v in voices(path, **options)
        for p in v.aps
    ]


@pytest.fixture
def table(tmp_path):
    def write(text, name="data.csv", encoding="utf-8"):
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_bytes((text if isinstance(text, str) else as_text(text)).encode(encoding))
        return tmp_path / name

    return write


@pytest.mark.parametrize(
    "text",
    [
        *(wide(unvoiced) for unvoiced in ("", 0, "NaN", "--undefined--", "NA", -1)),
        *(wide(frame=frame) for frame in ("{}", "F0.{}", "X{}", "f0{}", "Pitch {}")),
        wide(header=["Subject", "Gender", "Transcript", "Pattern"]),
        [row[::-1] for row in wide()],
        as_text(wide(), "\t"),
        as_text(wide(), ";").replace(".5", ",5"),
        "My contours\n\n" + as_text(wide()) + ",,,\n",
        long(),
        [long()[0], *sorted(long()[1:], key=lambda row: -row[5])],
        [row[1:] for row in long()],
        as_text(long()).replace("LHH", "ＬＨＨ", 1),
        as_text([row[1:] for row in long()]).replace("LHH", "L H H.", 1),
        [row for row in long() if row[-1]],
        [[*HEADER, "f0"], *([*ap[:4], str([value or 0 for value in ap[4]])] for ap in APS)],
    ],
)
def test_every_layout_gives_the_same_aps(table, text):
    assert content(table(text)) == CLEAN


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp949"])
def test_encodings_of_spreadsheets(table, encoding):
    assert content(table(wide(), encoding=encoding)) == CLEAN


def test_workbook(tmp_path):
    book = openpyxl.Workbook()
    book.active.append(["Notes only"])
    sheet = book.create_sheet("data")
    for row in [["A title"], [], *wide(None)]:
        sheet.append(row)
    book.save(tmp_path / "data.xlsx")
    assert content(tmp_path / "data.xlsx") == CLEAN
    book.copy_worksheet(sheet)
    book.save(tmp_path / "data.xlsx")
    with pytest.raises(UsageError, match="several sheets hold tables: data, data Copy"):
        read_data(tmp_path / "data.xlsx")


def test_npz_with_numbered_classes(tmp_path):
    speakers, sexes, texts = ([ap[column] for ap in APS] for column in range(3))
    f0 = np.array([row[4:] for row in wide(0)[1:]])[:, None]
    np.savez(tmp_path / "a.npz", X=f0, y=[2, 0, 1], classes=["HH", "LH", "LHH"], spk=speakers, sex=sexes, text=texts)
    assert content(tmp_path / "a.npz") == CLEAN
    np.savez(tmp_path / "a.npz", X=f0, y=[2, 0, 1])
    with pytest.raises(UsageError, match="a class number"):
        read_data(tmp_path / "a.npz")


def test_npz_is_never_unpickled(tmp_path):
    class Touch:
        def __reduce__(self):
            return (tmp_path / "ran").touch, ()

    np.savez(tmp_path / "a.npz", f0=np.ones((1, 5)), label=np.array([Touch()]))
    with pytest.raises(UsageError, match="label holds Python objects"):
        read_data(tmp_path / "a.npz")
    assert not (tmp_path / "ran").exists()


def test_columns_by_name(table):
    rows = [[*row, *row[4:]] for row in wide(header=["Who", "sex", "label", "Melody"], frame="a{}")]
    rows[0][-12:] = [f"b{number}" for number in range(12)]
    columns = parse_columns(["speaker=who", "text=label"])
    with pytest.raises(UsageError, match="numbered columns begin at a1 and b0"):
        read_data(table(rows), label_tier="melody", columns=columns)
    assert content(table(rows), label_tier="melody", columns=columns | {"f0": "a"}) == CLEAN
    with pytest.raises(UsageError, match=r'no column "Sprecher".*a1 to a12'):
        read_data(table(rows), label_tier="melody", columns={"speaker": "Sprecher"})
    with pytest.raises(UsageError, match="ROLE=NAME"):
        parse_columns(["colour=red"])


def test_a_folder_of_tables_loses_only_the_bad_one(table, tmp_path):
    table("time,f0\n0.01,200\n0.02,210\n0.03,220\n", "ann/LH/1.csv")
    table("time,f0\n0.01,150\n0.02,140\n0.03,130\n", "bo/HL/1.csv")
    table("time,f0\n0.01,150\n0.02,oops\n0.03,130\n", "bo/HL/2.csv")
    assert [(voice.speaker, voice.aps[0].pattern) for voice in voices(tmp_path)] == [("ann", "LH"), ("bo", "HL")]
    assert [problem.name for problem in read_data(tmp_path).problems] == ["bo/HL/2.csv"]


def test_speakers_from_file_names_and_a_table(table):
    rows = [["file", *row[3:]] for row in wide()]
    rows[1][0], rows[2][0], rows[3][0] = "s1_a.wav", "s1_b.wav", "s2_a.wav"
    options = Settings(speaker="prefix:2", speakers=table("speaker,sex\ns1,f\ns2,m\n", "who.csv"))
    assert [each[:2] for each in content(table(rows), settings=options)] == [each[:2] for each in CLEAN]


@pytest.mark.parametrize(("column", "step"), [("time", 0.005), ("time_ms", 5)])
def test_times_give_the_duration_and_the_trackers_frames(table, column, step):
    rows = [["id", "label", column, "f0"], *([1, "LH", 7 + n * step, 150 + n] for n in range(100))]
    [voice] = voices(table(rows))
    assert voice.aps[0].end_s == pytest.approx(0.5)
    assert read_data(table(rows)).examples(PAPER).contours.lengths.tolist() == [round(0.5 * 22050 / 256)]


def test_min_max_contours_reach_the_paper_recipe_unchanged(tmp_path):
    random = np.random.default_rng(0)
    lengths = random.integers(10, 120, 30)
    f0 = random.uniform(0.2, 0.7, (30, 200)) * (np.arange(200) < lengths[:, None])
    f0[:, 3:5] = 0
    np.savez(tmp_path / "a.npz", f0=f0, label=np.resize(PATTERNS, 30))
    examples = read_data(tmp_path / "a.npz").examples(PAPER)
    assert examples.contours.values[:, 0] == pytest.approx(f0, abs=1e-5)
    assert examples.contours.lengths.tolist() == lengths.tolist()
    assert len(set(examples.fingerprints)) == 30


@pytest.mark.parametrize(
    "scale", [lambda hz: hz, lambda hz: (hz - 140) / 120, lambda hz: (hz - 201) / 30, lambda hz: 12 * np.log2(hz)]
)
@pytest.mark.parametrize("points", [10, 200])
@pytest.mark.parametrize("recipe", [DEFAULT, PAPER])
def test_a_rise_stays_a_rise_on_any_scale(tmp_path, scale, points, recipe):
    rise = scale(np.linspace(150, 250, points))
    np.savez(tmp_path / "a.npz", f0=[rise, rise[::-1]], label=["LH", "HL"])
    contours = read_data(tmp_path / "a.npz").examples(recipe).contours
    slopes = [
        np.polyfit(np.linspace(0, 1, n), row[0, :n], 1)[0]
        for row, n in zip(contours.values, contours.lengths, strict=True)
    ]
    assert slopes[0] > 0.5
    assert slopes[1] < -0.5


def test_unusable_labels_are_counted_with_a_place(table):
    rows = wide()
    rows[2][3] = "HHHHH"
    data = read_data(table(rows))
    assert len(data.examples(PAPER)) == 2
    assert data.skipped.lines() == ['Left out 1: not one of the 16 patterns (first: "HHHHH" in data.csv, line 3).']


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (as_text(wide()).replace("251.5", "#DIV/0!"), 'line 3: "#DIV/0!" in column f0_2 is not a number'),
        (as_text(wide()).replace("\ns2", "\n"), "line 4: no speaker"),
        (as_text(wide()).replace("label", "kind"), "no column of labels.*kind, f0_1 to f0_12"),
        ("label,syllables,1,2,3\nLH,2.5,200,210,220\n", "2.5 is no number of syllables"),
        ("label,f0\nLH,200\nLH,210\n", "--column id=NAME"),
        ("id,label,f0\n1,LH,200\n1,HL,210\n", "line 3: the label differs"),
        ("id,label,time,f0\n1,LH,0,200\n1,LH,0,210\n", "line 3: the same AP and time"),
        ("id,label,time,f0\n1,LH,0,200\n1,LH,0.01,210\n1,LH,0.02,210\n1,LH,1e9,210\n", "over 10,000 frames"),
        ('id,label,time_ms,f0\n1,LH,"1,200",200\n1,LH,"1,210",210\n', "no mark between thousands"),
        ("label,text\nLH,나는\n", "no F0 values and no clips"),
        ("label,f0_1,f0_2,f0_3\nLH,0,0,0\n", "no F0 at all"),
        ("file,pattern,runner_up,predicted,source\na,LH,HH,LH,model\n", "the model's own answers"),
    ],
)
def test_a_bad_table_names_the_cause(table, text, message):
    with pytest.raises(UsageError, match=message):
        read_data(table(text))


@pytest.mark.parametrize("name", ["a.npz", "a.xlsx"])
def test_a_damaged_archive_is_named(table, name):
    with pytest.raises(UsageError, match=f"{name}: not a readable"):
        read_data(table("label,f0", name))


def test_training_on_contours_needs_no_sound_library(table, tmp_path):
    script = """
import sys
from praat_dualglob.cli import main
from praat_dualglob.training import fitting
fitting._SIMULATED_ENDINGS = 200
assert main(sys.argv[1:]) == 0
assert not {"parselmouth", "tgt", "librosa", "lightgbm"} & set(sys.modules)
"""
    command = ["train", table(wide()), "--out", tmp_path / "model", "--epochs", "1", "--device", "cpu"]
    subprocess.run([sys.executable, "-c", script, *command], check=True)
