import subprocess
import sys
from unicodedata import normalize

import pytest

from praat_dualglob.errors import DualGlobError
from praat_dualglob.storage.tables import read_table

CLEAN = "speaker,birth_year\n김민지,1990\n박준호,\n"
CELLS = [{"speaker": "김민지", "birth_year": "1990"}, {"speaker": "박준호", "birth_year": ""}]
SAVED = {
    "clean": CLEAN.encode(),
    "semicolons with a BOM": CLEAN.replace(",", ";").replace("\n", "\r\n").encode("utf-8-sig"),
    "Unicode text": CLEAN.replace(",", "\t").encode("utf-16"),
    "CP949": CLEAN.encode("cp949"),
    "old Mac": normalize("NFD", CLEAN).replace("\n", "\r").encode(),
    "typed": " Speaker , Birth Year\n\n김민지 , 1990\n,\n박준호".encode(),
    "from R": '"";"speaker";"birth_year"\n"1";"김민지";1990\n"2";"박준호";\n'.encode(),
    "title": f"sep=,\nOur speakers; 2024\n\n{CLEAN}".encode(),
    "two pasted together": CLEAN.replace("박", "speaker,birth_year\n박").encode(),
    "empty columns": CLEAN.replace("\n", ",,\n").encode(),
}


@pytest.mark.parametrize("name", SAVED)
def test_a_table_as_people_save_it(name, tmp_path):
    (tmp_path / "t.csv").write_bytes(SAVED[name])
    table = read_table(tmp_path / "t.csv", required=["speaker"])
    assert table.columns == ("speaker", "birth_year")
    assert [row.cells for row in table.rows] == CELLS


def test_quoted_delimiters_and_line_numbers(tmp_path):
    (tmp_path / "t.csv").write_text('a;b\n\n"x;y";1,5\n')
    assert read_table(tmp_path / "t.csv").rows == ((3, {"a": "x;y", "b": "1,5"}),)


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (b"", "empty"),
        (b"PK\x03\x04...", "workbook"),
        (b"a,b,A\n1,2,3\n", "two columns are called a"),
        (b"a,b\n1,2,5\n", "line 2 has more cells"),
        (b'a,b\n1,"2\n3,4\n', "line 2 .*unclosed quote"),
        (b"a,b\ncaf\xe9,1\n", "--encoding"),
    ],
)
def test_faults(data, cause, tmp_path):
    (tmp_path / "t.csv").write_bytes(data)
    with pytest.raises(DualGlobError, match=cause):
        read_table(tmp_path / "t.csv")


def test_tables_and_saving_need_no_praat():
    code = (
        "import sys, praat_dualglob.storage.tables, praat_dualglob.corpus.discovery, praat_dualglob.storage.saving;"
        "sys.exit('parselmouth' in sys.modules or 'tgt' in sys.modules)"
    )
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0
