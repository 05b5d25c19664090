import pickle
import sys
from pathlib import Path
from unicodedata import normalize

import pytest

from praat_dualglob.corpus.discovery import find_recordings
from praat_dualglob.corpus.folders import mark_output
from praat_dualglob.errors import UsageError
from praat_dualglob.settings import Settings


@pytest.fixture(autouse=True)
def _in_tmp_path(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def make(names):
    """Empty files; a name without an extension is a TextGrid and a sound."""
    for name in names.split():
        for path in [Path(name)] if Path(name).suffix else [Path(f"{name}.TextGrid"), Path(f"{name}.wav")]:
            path.parent.mkdir(parents=True, exist_ok=True)
            path.touch()


def find(paths, audio=None, **options):
    found, problems = find_recordings([*map(Path, paths.split())], Settings(audio=audio and Path(audio)), **options)
    pairs = {each.name: each.sound_path and each.sound_path.relative_to(Path.cwd()).as_posix() for each in found}
    assert len(pairs) == len(found)
    return pairs, [(problem.name, problem.cause) for problem in problems]


def speakers(paths, **options):
    found, _ = find_recordings([*map(Path, paths.split())], Settings(**options))
    return [(each.speaker, each.sex) for each in found]


def test_pairs_in_any_case_and_normal_form():
    nfd = normalize("NFD", "말")
    make(f"c/s1/a c/s1/deep/b.1.textgrid c/s1/deep/B.1.FLAC c/말.TextGrid c/{nfd}.mp3 c/notes.txt")
    assert find("c") == (
        {"s1/a.TextGrid": "c/s1/a.wav", "s1/deep/b.1.textgrid": "c/s1/deep/B.1.FLAC", "말.TextGrid": f"c/{nfd}.mp3"},
        [],
    )


def test_a_recording_can_go_to_a_worker():
    make("c/a")
    (recording,), _ = find_recordings([Path("c")], Settings())
    assert pickle.loads(pickle.dumps(recording)) == recording


def test_unpaired_files():
    make("c/a.TextGrid c/b.wav c/c c/c.mp3")
    problems = [("a.TextGrid", "no sound"), ("b.wav", "no TextGrid"), ("c.TextGrid", "ambiguous pair")]
    assert find("c") == ({}, problems)
    assert find("c/a.TextGrid c/b.wav c/c.wav c/c.mp3") == ({}, problems)
    assert find("c/c.mp3 c/c.TextGrid") == ({"c.TextGrid": "c/c.mp3"}, [])
    assert find("c", need_sound=False) == ({"a.TextGrid": None, "c.TextGrid": None}, [])


def test_a_sound_that_praat_cannot_read_is_named():
    make("c/a.TextGrid c/a.m4a")
    _, (problem,) = find_recordings([Path("c")], Settings())
    assert "a.m4a is M4A. Convert" in problem.message


def test_what_is_skipped():
    make("c/a c/._a c/.hidden/b c/.dualglob-backups/1/a.TextGrid c/.dualglob-0123456789abcdef.tmp c/out/a.TextGrid")
    mark_output(Path("c/earlier"))
    make("c/earlier/a.TextGrid")
    assert find("c", skip=[Path("c/out")]) == ({"a.TextGrid": "c/a.wav"}, [])
    assert find("c/earlier", audio="c") == ({"a.TextGrid": "c/a.wav"}, [])


def test_a_folder_with_the_users_files_is_never_marked_as_output():
    make("c/s1/a")
    mark_output(Path("c/s1"))
    assert find("c") == ({"s1/a.TextGrid": "c/s1/a.wav"}, [])


def test_several_paths_give_unique_names_and_each_file_once():
    make("c/s1/a c/s2/a")
    both = ({"s1/a.TextGrid": "c/s1/a.wav", "s2/a.TextGrid": "c/s2/a.wav"}, [])
    for paths in "c/s1 c/s2", "c c/s1 c", "c/s1/a.wav c/s2/a.TextGrid c/s1/a.TextGrid", "c/s1/../s2 c/s1":
        assert find(paths) == both


@pytest.mark.skipif(sys.platform == "win32", reason="links need privileges")
def test_links():
    make("c/s1/a elsewhere/b outside")
    for link, to in {"s1/loop": "..", "up": "..", "alias": "s1", "s2": "../elsewhere", "self": "self"}.items():
        Path("c", link).symlink_to(to)
    Path("c/0.TextGrid").symlink_to("s1/a.TextGrid")
    assert find("c") == ({"s1/a.TextGrid": "c/s1/a.wav", "s2/b.TextGrid": "c/s2/b.wav"}, [])


def test_an_audio_tree_of_the_same_shape():
    make("g/s1/a.TextGrid g/s2/a.TextGrid g/s2/b.TextGrid w/s1/a.wav w/s2/a.wav w/s1/b.wav")
    assert find("g", audio="w") == (
        {"s1/a.TextGrid": "w/s1/a.wav", "s2/a.TextGrid": "w/s2/a.wav"},
        [("s1/b.wav", "no TextGrid"), ("s2/b.TextGrid", "no sound")],
    )
    assert find("g/s2", audio="w") == ({"a.TextGrid": "w/s2/a.wav"}, [("b.TextGrid", "no sound")])
    assert find("g/s2/a.TextGrid", audio="w") == ({"a.TextGrid": "w/s2/a.wav"}, [])


def test_audio_trees_of_other_shapes():
    make("g/s1/a.TextGrid g/s1/b.TextGrid g/s2/b.TextGrid flat/a.wav flat/b.wav")
    ambiguous = [("s1/b.TextGrid", "ambiguous pair"), ("s2/b.TextGrid", "ambiguous pair")]
    assert find("g", audio="flat") == ({"s1/a.TextGrid": "flat/a.wav"}, ambiguous)
    assert len(find("g", audio="flat", need_sound=False)[0]) == 3
    make("c/s1/tg/a.TextGrid c/s1/wav/a.wav c/s2/tg/a.TextGrid c/s2/wav/a.wav")
    assert find("c", audio="c") == ({"s1/tg/a.TextGrid": "c/s1/wav/a.wav", "s2/tg/a.TextGrid": "c/s2/wav/a.wav"}, [])
    make("loose/a.TextGrid")
    assert find("loose", audio="c") == ({}, [("a.TextGrid", "ambiguous pair")])


def test_a_stray_copy_does_not_take_a_grids_sound():
    make("g/s1/a.TextGrid g/old/s1/a.TextGrid w/s1/a.wav")
    assert find("g", audio="w") == ({"s1/a.TextGrid": "w/s1/a.wav"}, [("old/s1/a.TextGrid", "ambiguous pair")])


@pytest.mark.parametrize(
    ("path", "audio", "cause"),
    [
        ("nowhere", None, "does not exist"),
        ("c/notes.doc", None, "not a folder, a TextGrid, a transcript or a sound"),
        ("c/.dualglob-backups/1", None, "is a backup"),
        ("c", "c/a.wav", "--audio"),
    ],
)
def test_wrong_calls(path, audio, cause):
    make("c/a c/notes.doc c/.dualglob-backups/1/a.TextGrid")
    with pytest.raises(UsageError, match=cause):
        find(path, audio)


@pytest.mark.parametrize(
    ("rule", "expected"),
    [
        (None, ["s1", "s2/day1", "김민지_1"]),
        ("folder", ["s1", "s2/day1", "c"]),
        ("file", ["s1/abc1", "s2/day1/abd1", "김민지_1"]),
        ("prefix:3", ["abc", "abd", "김민지"]),
    ],
)
def test_speaker_rules(rule, expected):
    make("c/s1/abc1 c/s2/day1/abd1 c/" + normalize("NFD", "김민지_1"))
    assert speakers("c", speaker=rule) == [(speaker, "") for speaker in expected]


@pytest.mark.parametrize("rule", ["prefix:0", "prefix", "name", ""])
def test_an_unknown_speaker_rule(rule):
    with pytest.raises(UsageError, match="--speaker"):
        speakers(".", speaker=rule)


def test_a_speaker_table():
    make("c/007/a c/S1/a c/s2/day1/a c/s3/a c/s3/b.1 c/s3/b.1.TextGrid c/s3/b.1.wav c/s3/c")
    table = "화자;성별;File name\n7;m\ns1;여\ns2;Male\n민지;F;s3\\a.wav\n준호;NA;b.1\n"
    Path("t.csv").write_bytes(table.encode("cp949"))
    expected = [("7", "M"), ("s1", "F"), ("s2", "M"), ("민지", "F"), ("준호", ""), ("s3", "")]
    assert speakers("c", speakers=Path("t.csv")) == expected
    assert speakers("c/S1", speakers=Path("t.csv")) == [("s1", "F")]


def test_file_numbers_that_lost_their_zeros_in_excel():
    make("c/000 c/007 c/010")
    Path("t.csv").write_text("speaker,file\nkim,0\nlee,7\npark,10\n")
    assert speakers("c", speakers=Path("t.csv")) == [("kim", ""), ("lee", ""), ("park", "")]


@pytest.mark.parametrize(
    ("table", "cause"),
    [
        ("speaker,sex\na,F\na,M\n", "line 3: a is M here and F above"),
        ("speaker,file\na,x.wav\nb,x.TextGrid\n", "line 3: x.TextGrid is spoken by b"),
        ("speaker,sex\n,F\n", "line 2 has no speaker"),
        ("speaker\n", "no speakers"),
        ("name,sex\na,F\n", "no header row with the columns speaker"),
    ],
)
def test_a_faulty_speaker_table(table, cause):
    Path("t.csv").write_text(table)
    with pytest.raises(UsageError, match=f"t.csv: .*{cause}"):
        speakers(".", speakers=Path("t.csv"))


def test_a_sound_with_a_transcript_needs_no_grid():
    make("c/a.wav c/A.txt c/b c/b.srt c/README.txt c/lone.wav c/phone.m4a c/phone.txt texts/s1/a.lab sounds/s1/a.wav")
    found, problems = find_recordings([Path("c")], Settings(), need_grid=False)
    assert [(each.name, each.sound_path.name, each.transcripts[0].name) for each in found] == [
        ("A.TextGrid", "a.wav", "A.txt"),
        ("b.TextGrid", "b.wav", "b.srt"),
    ]
    assert [(each.name, each.cause) for each in problems] == [
        ("lone.wav", "no TextGrid"),
        ("phone.TextGrid", "no sound"),
    ]
    [apart], [] = find_recordings([Path("texts")], Settings(audio=Path("sounds")), need_grid=False)
    assert (apart.name, apart.sound_path.parts[-3:]) == ("s1/a.TextGrid", ("sounds", "s1", "a.wav"))
