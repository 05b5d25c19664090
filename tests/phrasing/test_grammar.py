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
        *(
            (split, [Bond.AFFIX])
            for split in ("먹 어", "좋 아", "친구 야", "가 지", "자 면", "크 게", "읽 기", "가 다")
        ),
        *((split, [Bond.AFFIX]) for split in ("먹 어서", "바쁘 니까", "친구 하고")),
        ("기다리 어 보면", [Bond.AFFIX, Bond.TIGHT]),
        ("밥을 다 먹었다", [Bond.NONE, Bond.CLOSE]),
        ("우리 다 왔어요", [Bond.LOOSE, Bond.CLOSE]),
        ("집에 어서 가요", [Bond.NONE, Bond.LOOSE]),
    ],
)
def test_bonds(words, expected):
    assert bonds(words.split()) == expected
