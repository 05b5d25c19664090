import pytest

from praat_dualglob.errors import DualGlobError
from praat_dualglob.ktobi.flags import COUNT_GUESSED, NO_SYLLABLES, SYLLABLES_OFF
from praat_dualglob.phrasing.utterances import read_utterances
from praat_dualglob.settings import Settings
from praat_dualglob.textgrid.grid import read_grid
from praat_dualglob.textgrid.tiers import Item, Tier


def even(labels, step_s=0.1):
    """Intervals of one length; `_` leaves one empty."""
    return [(i * step_s, (i + 1) * step_s, text) for i, text in enumerate(labels.split()) if text != "_"]


def grid(*tiers):
    return [
        Tier(name, tuple(Item(*item) for item in items), any(a == b for a, b, _ in items), number)
        for number, (name, items) in enumerate(tiers, 1)
    ]


def voice(*tiers, **options):
    (only,) = read_utterances(grid(*tiers), Settings(**options))
    return only


def texts(found):
    return [unit.text for unit in found.units]


def syllables(found):
    return [(round(s.start_s, 3), s.text) for unit in found.units for s in unit.syllables]


WORDS = ("words", even("누나는 나무를 바라봐", 0.6))
SYLLABLES = ("syllable", even("누 나 는 나 무 를 바 라 봐", 0.2))


def test_the_users_tiers_win_over_ours_and_ours_over_words():
    theirs, ours = (
        ("AP", [(0, 1.8, "누나는 나무를 바라봐")]),
        ("dg-AP", [(0, 0.6, "누나는"), (0.6, 1.8, "나무를 바라봐")]),
    )
    found = [voice(*tiers) for tiers in ([ours, WORDS, theirs, SYLLABLES], [WORDS, ours], [WORDS])]
    assert [(len(v.units), bool(v.aps), "dg-AP" in v.derived, "dg-syllable" in v.derived) for v in found] == [
        (1, True, False, False),
        (2, True, False, True),
        (3, False, True, True),
    ]


def test_an_ap_tier_that_is_still_empty_is_passed_over():
    assert voice(("AP", []), ("syllable", []), WORDS) == voice(WORDS)


@pytest.mark.parametrize("silence", ["sil", "SP", "spn", "<SIL>", "#", "[noise]", "{LG}", "(웃음)", "..."])
def test_silence_is_no_ap(silence):
    assert texts(voice(("AP", even(f"{silence} 누나 {silence}", 0.4)))) == ["누나"]


@pytest.mark.parametrize(
    ("word", "phones", "expected"),
    [
        ("한국어", "h ɐ n ɡ u ɡ ʌ", [(0, "한"), (0.3, "국"), (0.5, "어")]),
        ("학교", "h ɐ k̚ c͈ j o", [(0, "학"), (0.3, "교")]),
        ("강아지", "k ɐ ŋ ɐ dʑ i", [(0, "강"), (0.3, "아"), (0.4, "지")]),
        ("언니", "ʌ ɲː i", [(0, "언"), (0.15, "니")]),
        ("의사", "ɰ i sʰ ɐː", [(0, "의"), (0.2, "사")]),
        ("들은,", "t0 xx rr xx nf", [(0, "들"), (0.2, "은")]),
        ("GAMJA", "G A M J A", [(0, "감"), (0.3, "자")]),
        ("gamja", "g a m j a k eo", [(0, "감"), (0.3, "자"), (0.5, "커")]),
        ("16", "ɕʰ i m ɲ j u k̚", [(0, "십"), (0.3, "육")]),
        ("2", "t u ɭ", [(0, "이")]),
        ("2개", "ㅇ ㅣ ㄱ ㅐ ㅇ ㅣ", [(0, "이"), (0.2, "개"), (0.4, "이")]),
        ("<unk>", "k w ɐ j ʌ n", [(0, "과"), (0.3, "연")]),
    ],
)
def test_syllables_from_phones(word, phones, expected):
    phones = even(phones)
    found = voice(("words", [(0, phones[-1][1], word)]), ("phones", phones))
    assert syllables(found) == expected
    assert not found.guessed_s


@pytest.mark.parametrize("phones", ["spn spn spn spn", "ɕʰ k ɐ n", "Q1 Q2 Q3 Q4"])
def test_a_word_whose_phones_do_not_serve_keeps_its_written_syllables(phones):
    found = voice(("words", [(0, 0.4, "시간")]), ("phones", even(phones)))
    assert syllables(found) == [(0, "시"), (0.2, "간")]
    assert found.guessed_s == {0.2}


def test_syllable_edges_a_little_off_move_to_the_aps():
    (unit,) = voice(("AP", [(0.004, 0.404, "누나")]), ("syllable", even("누 나", 0.2))).units
    assert [(s.start_s, s.end_s) for s in unit.syllables] == [(0.004, 0.2), (0.2, 0.404)]
    assert unit.flags == ()


def test_an_odd_interval_costs_a_flag_on_its_ap_alone():
    found = voice(("AP", WORDS[1]), ("syllable", even("누 나 는 _ _ _ 바 라", 0.2)))
    assert [(len(u.syllables), u.flags) for u in found.units] == [(3, ()), (3, (NO_SYLLABLES,)), (2, (SYLLABLES_OFF,))]


@pytest.mark.parametrize("labels", ["AP AP AP", "1 2 3", "LHH LH LL%", "nunaneun namureul barabwa"])
@pytest.mark.parametrize("other", [WORDS, SYLLABLES])
def test_an_ap_without_hangul_takes_its_text_from_another_tier(labels, other):
    found = voice(("AP", even(labels, 0.6)), other)
    assert [(u.text, len(u.syllables), u.flags) for u in found.units] == [(text, 3, ()) for *_, text in WORDS[1]]


@pytest.mark.parametrize(
    ("label", "count", "flags"), [("AP", 4, (COUNT_GUESSED,)), ("7", 4, (COUNT_GUESSED,)), ("nunaneun", 3, ())]
)
def test_an_ap_without_hangul_anywhere_still_has_syllables(label, count, flags):
    (unit,) = voice(("AP", [(0, 0.65, label)])).units
    assert (unit.text, len(unit.syllables), unit.flags) == (label, count, flags)


def test_text_follows_a_boundary_that_was_moved_in_our_tier():
    moved = ("dg-AP", [(0, 1.2, "누나는"), (1.2, 1.8, "나무를 바라봐")])
    assert texts(voice(WORDS, moved)) == ["누나는 나무를", "바라봐"]


@pytest.mark.parametrize(
    ("aps", "expected"),
    [
        ([(0, 0.6, "누나는 나무를 바라봐")], [(0.6, "누나는"), (1.8, "나무를 바라봐")]),
        ([(0, 0.6, "누나는 나무를")], [(0.6, "누나는"), (1.2, "나무를")]),
        ([(1.2, 1.8, "나무를 바라봐")], [(1.2, "나무를"), (1.8, "바라봐")]),
        ([(0, 0.4, "누나는"), (0.6, 1.2, "나무를")], [(0.4, "누나"), (0.6, "는"), (1.2, "나무를")]),
        ([(0, 0.6, "누나는"), (1.2, 1.8, "바라봐")], [(0.6, "누나는"), (1.8, "바라봐")]),  # emptied on purpose
    ],
)
def test_the_empty_part_of_a_split_ap_of_ours_keeps_its_words(aps, expected):
    for others in ([WORDS], [WORDS, SYLLABLES]):
        assert [(round(unit.end_s, 6), unit.text) for unit in voice(*others, ("dg-AP", aps)).units] == expected
    assert len(voice(WORDS, ("AP", aps)).units) == len(aps)


def test_break_indices_give_aps_and_ip_ends():
    words = ("words", even("그 사람이 나무를 봐", 0.5))
    found = voice(words, ("breaks", [(t, t, index) for t, index in [(0.5, "1"), (1.01, "3-"), (1.49, "2m"), (2, "3")]]))
    assert [(u.text, u.ip_final) for u in found.units] == [("그 사람이", True), ("나무를", False), ("봐", True)]
    assert found.aps and "dg-AP" in found.derived


def test_an_ip_tier_says_where_ips_end():
    found = voice(("AP", WORDS[1]), ("억양구", [(0, 1.205, "IP"), (1.205, 1.8, "IP")]))
    assert [unit.ip_final for unit in found.units] == [False, True, True]
    assert {unit.ip_final for unit in voice(WORDS).units} == {None}


def test_several_speakers():
    tiers = grid(("A - words", WORDS[1]), ("B - words", even("네")), ("B - dg-AP", even("예")), ("C - words", []))
    found = read_utterances(tiers, Settings())
    assert [(v.voice, v.prefix, bool(v.aps), len(v.units)) for v in found] == [
        ("A", "A - ", False, 3),
        ("B", "B - ", True, 1),
    ]
    assert read_utterances(tiers, Settings(word_tier="Words")) == found
    assert read_utterances(tiers, Settings(word_tier="2")) == found[1:]
    assert voice(("A - words", WORDS[1])).prefix == ""


def test_a_repeated_name_matters_only_where_the_tier_is_needed():
    assert voice(WORDS, WORDS, ("AP", WORDS[1]), SYLLABLES).aps
    assert texts(voice(WORDS, ("words", even("네")), word_tier="2")) == ["네"]
    with pytest.raises(DualGlobError, match=r"ambiguous.*--word-tier 1"):
        voice(WORDS, WORDS)


@pytest.mark.parametrize(
    ("tiers", "options", "message"),
    [
        (
            [("phones", even("a")), ("notes", [])],
            {},
            r"no AP tier, and no words or sentences\. Tiers here: 1 phones, 2 notes\. Name one with --ap-tier",
        ),
        ([("AP", even("sil"))], {}, 'tier 1 "AP" has no labelled intervals'),
        ([("AP", [(1, 1, "LHa")])], {}, 'tier 1 "AP" has no labelled intervals'),
        ([WORDS], {"phone_tier": "segs"}, 'no tier "segs".*--phone-tier'),
        ([WORDS, ("tones", [(1, 1, "L")])], {"ap_tier": "2"}, "not an interval tier"),
        ([], {}, "Tiers here: none"),
    ],
)
def test_messages(tiers, options, message):
    with pytest.raises(DualGlobError, match=message):
        voice(*tiers, **options)


def test_koreanfa_phones_give_the_reference_syllables(speech):
    paths = sorted((speech / "read-aligner").glob("*_lmy/*.TextGrid"))
    assert paths
    for path in paths:
        aligner, reference = (read_grid(p).tiers for p in (path, speech / "read" / path.parent.name / path.name))
        assert syllables(*read_utterances(aligner, Settings())) == syllables(*read_utterances(reference, Settings()))


def test_kfaligner_words_come_out_in_hangul(speech):
    (found,) = read_utterances(read_grid(speech / "other-aligners/kfaligner/mv01_t01_s03.TextGrid").tiers, Settings())
    assert [len(unit.syllables) for unit in found.units] == [3, 3, 2, 4, 2, 2, 4, 2]
    assert [unit.text[0] for unit in found.units] == list("그소마아함마즐해")
