"""Transcribers' conventions, other programs' tiers and odd sounds give the clean file's result, or name the cause."""

import shutil
import sys
from pathlib import Path

import numpy as np
import parselmouth
import pytest

from praat_dualglob import annotate
from praat_dualglob.cli import main
from praat_dualglob.errors import DualGlobError
from praat_dualglob.provenance.recall import stamped_channel
from praat_dualglob.textgrid.grid import Grid, read_grid
from praat_dualglob.textgrid.tiers import Item, Tier
from tests.annotation.recordings import grid_of, in_praat, texts, tier

CASES = Path(__file__).parent / "data" / "cases"
SENTENCE = [
    ("우리", "LH", ""),
    ("아들이", "LHH", ""),
    ("학교에서", "HHLH", ""),
    ("노래를", "LLH", ""),
    ("배웁니다", "LHLL", "L%"),
]
OTHER = [("영미네는", "LHLH", ""), ("할머니를", "HHLH", ""), ("아주", "LH", ""), ("좋아해요", "LHLL", "L%")]
pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")


def case(name, **options):
    return annotate(CASES / f"{name}.wav", CASES / f"{name}.TextGrid", **options)


def labels(result, speaker=None):
    return [(ap.text, ap.pattern, ap.boundary_tone) for ap in result.phrases if speaker in (None, ap.speaker)]


@pytest.fixture(scope="module")
def school(examples):
    grid = read_grid(examples / "man" / "school.TextGrid")
    return parselmouth.Sound(str(examples / "man" / "school.wav")), tier(grid, "AP").items, tier(grid, "syllable").items


def with_tiers(sound, *tiers, **options):
    return annotate(sound, grid_of(*tiers, end_s=sound.xmax).textgrid, **options)


@pytest.mark.parametrize(
    "name",
    [
        *("laughed-word/a", "kspon-tags/breath", "conjoining-jamo-phones/a", "silent-ieung-phone/a"),
        *("streamed-wav-header/soxpipe", "streamed-wav-header/zerolen", "syllable-tier-only/a"),
    ],
)
def test_the_sentence(name):
    assert labels(case(name)) == SENTENCE


@pytest.mark.parametrize(
    "written",
    [
        *(
            "<LAUGH-학교에서>",
            "<NOISE-학교에서>",
            "학교에서<VOCNOISE>",
            "b/ 학교에서",
            "학교에서/",
            "학교에서+",
            "학교에서*",
        ),
        *(
            "(學校에서)/(학교에서)",
            "((학교에서))",
            "-학교에서-",
            "{laughing} 학교에서",
            "[웃음] 학교에서",
            "학교에서 (웃음)",
        ),
        *("[학교에서]", "학교에서 <unk>", "[Music] 학교에서", "학교(學校)에서"),
    ],
)
def test_a_word_among_a_transcribers_marks(school, written):
    sound, words, _ = school
    marked = (*words[:2], words[2]._replace(text=written), *words[3:])
    assert labels(with_tiers(sound, Tier("words", marked))) == SENTENCE


@pytest.mark.parametrize("written", ["", "<IVER>", "<UNKNOWN>", "(())", "u/", "&name1&", "spn"])
def test_speech_with_no_word_is_no_pause(school, written):
    sound, words, _ = school
    result = with_tiers(sound, Tier("words", (*words[:2], words[2]._replace(text=written), *words[3:])))
    assert labels(result) == [*SENTENCE[:2], *SENTENCE[3:]]
    assert [ap.flags for ap in result.phrases] == [(), ("unlabelled-speech",), ("unlabelled-speech",), ()]


@pytest.mark.parametrize(
    ("name", "spoken"),
    [
        ("october", "시월에는"),
        ("june", "유월에는"),
        ("first", "첫번째로"),
        ("phone", "공일공공공공공일이삼사"),
        ("gloss", "학교에서"),
    ],
)
def test_numbers_as_they_are_read(name, spoken):
    assert "".join(each.text for each in case(f"number-readings/{name}").phrases[2].syllables) == spoken


@pytest.mark.parametrize("name", ["conjoining-jamo-phones", "silent-ieung-phone"])
def test_syllables_from_hangul_phones(name):
    ends_s = [each.end_s for ap in case(f"{name}/a").phrases for each in ap.syllables]
    assert ends_s[:7] + ends_s[12:13] == pytest.approx([0.47, 0.64, 0.81, 0.98, 1.15, 1.32, 1.49, 2.51], abs=0.002)


def test_phones_that_are_not_understood_get_a_note(school):
    sound, words, syllables = school
    with pytest.warns(UserWarning, match="phone tier's symbols are not known"):
        result = with_tiers(
            sound, Tier("ORT-MAU", words), Tier("MAU", tuple(each._replace(text="t_h") for each in syllables))
        )
    assert labels(result) == SENTENCE


def test_the_seoul_corpus_has_each_tier_twice(school):
    sound, words, _ = school
    roman, whole = (
        tuple(each._replace(text="uuriixx") for each in words),
        Item(0.3, 3.17, " ".join(w.text for w in words)),
    )
    tiers = [
        Tier("pWord.ortho.", roman),
        Tier("pWord.prono.", words),
        Tier("utt.ortho.", (whole,)),
        Tier("pWord.ortho.", words),
    ]
    assert labels(with_tiers(sound, *tiers)) == SENTENCE


def test_the_tiers_of_praats_own_aligner(school):
    sound, words, _ = school
    result = with_tiers(sound, Tier("mine", (Item(0.3, 3.17, "다른 말을 적어 두었다"),)), Tier("mine/word", words))
    assert labels(result) == SENTENCE


@pytest.mark.parametrize("option", ["ap_tier", "word_tier"])
def test_a_tier_is_what_it_holds_whatever_the_option_says(school, option):
    sound, words, syllables = school
    sentence = Item(0.3, 3.17, " ".join(word.text for word in words))
    assert labels(with_tiers(sound, Tier("mine", (sentence,)), **{option: "mine"})) == SENTENCE
    with pytest.warns(UserWarning, match="syllables but no words"):
        assert labels(with_tiers(sound, Tier("mine", syllables), **{option: "mine"})) == SENTENCE


def test_an_ap_of_implausible_length_is_flagged(school):
    sound, words, _ = school
    [ap] = with_tiers(sound, Tier("AP", (Item(0.3, 3.17, "".join(word.text for word in words)),))).phrases
    assert "long-ap" in ap.flags


@pytest.mark.parametrize("name", ["stereo-two-speakers", "elan-speaker-suffix"])
def test_two_speakers_at_once_on_two_channels(name):
    result = case(f"{name}/a")
    assert (labels(result, "A"), labels(result, "B")) == (SENTENCE, OTHER)
    tiers = Grid.from_praat(result.textgrid).tiers
    assert [stamped_channel(tiers, prefix) for prefix in ("A - ", "B - ")] == [1, 2]


@pytest.mark.parametrize(("leak", "channels"), [(0.2, [2, 1]), (1, [None, None])])
def test_speakers_who_take_turns_are_found_by_their_loudness(school, leak, channels):
    sound, words, _ = school
    first, second = (np.pad(sound.values[0], pad) for pad in ((0, sound.nx), (sound.nx, 0)))
    room = np.random.default_rng(0).normal(0, 0.002, (2, len(first)))
    both = parselmouth.Sound(
        np.array([leak * first + second, np.roll(first + leak * second, 20)]) + room, sound.sampling_frequency
    )
    later = tuple(Item(start_s + sound.xmax, end_s + sound.xmax, text) for start_s, end_s, text in words)
    result = with_tiers(both, Tier("A - words", words), Tier("B - words", later))
    tiers = Grid.from_praat(result.textgrid).tiers
    assert [stamped_channel(tiers, prefix) for prefix in ("A - ", "B - ")] == channels
    assert labels(result, "A") == labels(result, "B") == SENTENCE


@pytest.mark.parametrize(("name", "real"), [("m4a", "M4A"), ("webm", "WebM")])
def test_another_format_named_wav(name, real):
    with pytest.raises(DualGlobError, match=f"is really {real}.*ffmpeg"):
        case(f"other-format-named-wav/{name}")


def test_a_very_long_path(examples, tmp_path):
    folder = tmp_path.joinpath(*["긴 이름의 폴더" * 8] * (1 if sys.platform == "win32" else 20))
    shutil.copytree(examples / "man", folder)
    assert labels(annotate(folder / "school.wav", folder / "school.TextGrid")) == SENTENCE


def test_merged_aps_keep_the_space_between_their_words(school):
    sound, words, _ = school
    grid = Grid.from_praat(with_tiers(sound, Tier("words", words)).textgrid)
    merged = in_praat(grid, ["dg-AP"], "Remove boundary at time", words[1].start_s)
    assert texts(merged, "dg-AP")[0] == "우리아들이"
    assert annotate(sound, merged.textgrid).phrases[0].text == "우리 아들이"


def test_a_table_of_speakers_that_matches_nothing_gets_a_note(examples, tmp_path, capsys):
    for name, is_noted in ("man", False), ("nobody", True):
        (tmp_path / "who.csv").write_text(f"speaker,sex\n{name},M\n")
        assert main(["check", str(examples), "--speakers", str(tmp_path / "who.csv")]) == 0
        assert ("covers no file" in capsys.readouterr().out) == is_noted


@pytest.mark.skipif(sys.platform != "linux", reason="needs a disk that is always full")
def test_a_full_disk_is_called_that(examples, tmp_path, capsys):
    assert main(["annotate", str(examples / "man"), "--out", str(tmp_path), "--table", "/dev/full"]) == 2
    assert "the disk is full" in capsys.readouterr().err
