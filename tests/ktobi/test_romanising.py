import pytest

from praat_dualglob.ktobi.romanising import romanised


@pytest.mark.parametrize(
    ("written", "expected"),
    [
        ("학교", "hak gyo"),
        ("신라", "sil la"),
        ("백마", "baeng ma"),
        ("같이", "ga chi"),
        ("구리", "gu ri"),
        ("A씨", "A ssi"),
    ],
)
def test_as_in_the_revised_romanization(written, expected):
    assert romanised(written) == expected.split()
