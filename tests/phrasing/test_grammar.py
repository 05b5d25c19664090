import pytest

from praat_dualglob.phrasing.grammar import Bond, bonds


@pytest.mark.parametrize(
    ("words", "expected"),
    [
        ("읽을 수가 없다", [Bond.CLITIC, Bond.TIGHT]),
        ("노래를 부르고 싶다", [Bond.NONE, Bond.TIGHT]),
        ("문을 닫아 버렸다", [Bond.NONE, Bond.TIGHT]),
        ("못 잤어요", [Bond.TIGHT]),
        ("다섯 마리를", [Bond.CLITIC]),
        ("그 나무", [Bond.CLOSE]),
        ("바다 냄새", [Bond.LOOSE]),
        ("그러나 누나는", [Bond.APART]),
        ("그, 나무", [Bond.PUNCTUATED]),
        ("구름 이 흘러갔 다", [Bond.AFFIX, Bond.NONE, Bond.AFFIX]),
        ("나무 가 자란다", [Bond.AFFIX, Bond.NONE]),
        ("나는 이 나무", [Bond.NONE, Bond.CLOSE]),
        ("집에 가", [Bond.NONE]),
        ("나무", []),
    ],
)
def test_bonds(words, expected):
    assert bonds(words.split()) == expected
