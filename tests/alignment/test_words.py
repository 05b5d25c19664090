from itertools import pairwise

import numpy as np
import pytest
import soxr

from praat_dualglob.alignment.hearing import hear
from praat_dualglob.alignment.words import align_inside, align_text
from praat_dualglob.errors import DualGlobError
from praat_dualglob.ktobi.reading import spoken_syllables
from praat_dualglob.textgrid.tiers import Item

SR = 16000


def heard(samples, start_s=0.0):
    return hear([samples], SR, start_s=start_s)


def align(samples, text):
    return align_text(heard(samples), text, 0, len(samples) / SR)


def errors_s(words, syllables, offset_s=0.0):
    found = [syllable for word in words for syllable in word.syllables]
    return [abs(ours.start_s - offset_s - known.start_s) for ours, known in zip(found, syllables, strict=True)]


def test_the_examples_align(synthetic):
    errors = []
    for sentence in synthetic.values():
        found = align(sentence.samples, sentence.text)
        assert [word.text for word in found.words if word.fits] == sentence.text.split()
        assert not found.unlabelled
        assert found.words[-1].end_s == pytest.approx(sentence.aps[-1].end_s, abs=0.06)
        errors += errors_s(found.words, sentence.syllables)
    assert np.mean(np.array(errors) <= 0.051) > 0.9


def test_words_keep_their_spelling_and_phones_are_as_said(synthetic):
    words = align(synthetic["school"].samples, "b/ 우리 아들이, <LAUGH-학교에서> 노래를 “배웁니다.”").words
    assert [word.text for word in words] == ["우리", "아들이,", "학교에서", "노래를", "“배웁니다.”"]
    assert [syllable.text for syllable in words[2].syllables] == list("학교에서")
    assert "".join(phone.text for phone in words[2].phones) == "ㅎㅏㄱㄲㅛㅔㅅㅓ"
    for word in words:
        for parts in (word.syllables, word.phones):
            assert (parts[0].start_s, parts[-1].end_s) == (word.start_s, word.end_s)
            assert all(one.start_s < one.end_s == two.start_s for one, two in pairwise(parts))


@pytest.mark.parametrize("text", ["uri adeuri hakgyoeseo noraereul bae-umnida", "우리 아들이 學校에서 노래를 배웁니다"])
def test_other_scripts_align(synthetic, text):
    school = synthetic["school"]
    words = align(school.samples, text).words
    assert [word.start_s for word in words] == pytest.approx([ap.start_s for ap in school.aps], abs=0.07)


def test_blocks_rate_level_and_clock_do_not_matter(synthetic):
    school = synthetic["school"]
    whole = heard(school.samples)
    assert np.allclose(hear(np.array_split(school.samples, 211), SR, start_s=0).costs, whole.costs, atol=1e-2)
    other = hear([0.05 * soxr.resample(school.samples, SR, 44100) + 0.1], 44100, start_s=100)
    usual = [syllable for word in align_text(whole, school.text, 0, 9).words for syllable in word.syllables]
    assert max(errors_s(align_text(other, school.text, 0, 200).words, usual, 100)) < 0.04


def test_a_word_that_was_not_said_is_left_out_and_its_neighbours_do_not_fit(synthetic):
    words = align(synthetic["school"].samples, "우리 아들이 컴퓨터처럼 학교에서 노래를 배웁니다").words
    assert [word.text for word in words] == synthetic["school"].text.split()
    assert [word.fits for word in words] == [True, False, False, True, True]


@pytest.mark.parametrize("mark", ["", "<unk>"])
def test_a_word_that_was_not_written_is_unlabelled(synthetic, mark):
    school = synthetic["school"]
    found = align(school.samples, f"우리 아들이 {mark} 노래를 배웁니다")
    (stretch,) = found.unlabelled
    assert stretch[:2] == pytest.approx(school.aps[2][:2], abs=0.15)
    assert [word.start_s for word in found.words] == pytest.approx(
        [school.aps[n].start_s for n in (0, 1, 3, 4)], abs=0.1
    )


@pytest.mark.parametrize(
    ("text", "samples", "cause"),
    [
        ("... [음악]", SR, "no words"),
        ("가나다 " * 40, SR, "far too many"),
        ("가", 0, "far too"),
        ("학교", SR, "none of"),
    ],
)
def test_hopeless_transcripts_are_refused(text, samples, cause):
    with pytest.raises(DualGlobError, match=cause):
        align(np.zeros(samples, np.float32), text)


def test_a_long_sound_recovers_from_untranscribed_talk_and_unsaid_text(talks, synthetic):
    untranscribed = range(8, 20)
    texts = [sentence.text for number, sentence in enumerate(talks) if number not in untranscribed]
    texts.insert(16, " ".join([synthetic["weather"].text] * 25))
    found = align(np.concatenate([sentence.samples for sentence in talks]), " ".join(texts))
    starts_s = np.cumsum([0, *(sentence.end_s for sentence in talks)])
    syllables = [syllable for word in found.words for syllable in word.syllables]
    is_found = [
        any(ours.text == text and abs(ours.start_s - starts_s[number] - start_s) < 0.06 for ours in syllables)
        for number, sentence in enumerate(talks)
        if number not in untranscribed
        for start_s, _, text in sentence.syllables
    ]
    assert np.mean(is_found) > 0.9
    assert len(syllables) == pytest.approx(len(is_found), abs=12)
    first_s, last_s = starts_s[untranscribed.start], starts_s[untranscribed.stop]
    unlabelled_s = sum(end_s - start_s for start_s, end_s, _ in found.unlabelled if first_s - 1 < start_s < last_s)
    assert unlabelled_s > 0.6 * (last_s - first_s)


def test_syllables_inside_spans_keep_the_outer_edges(synthetic):
    weather = synthetic["weather"]
    spans = [ap._replace(start_s=ap.start_s + 0.003) for ap in weather.aps] + [Item(0, weather.end_s, weather.text)]
    words = align_inside(heard(weather.samples), spans)
    for span, word in zip(spans, words, strict=True):
        assert (word.syllables[0].start_s, word.syllables[-1].end_s, word.text) == span
        assert [syllable.text for syllable in word.syllables] == spoken_syllables(span.text)
    assert np.median(errors_s(words[:-1], weather.syllables)) < 0.025
    assert np.median(errors_s(words[-1:], weather.syllables)) < 0.025


def test_impossible_spans_give_none(synthetic):
    spans = [Item(0.3, 0.6, "?"), Item(0.3, 0.35, "학교에서"), Item(50, 51, "학교"), Item(0.3, 0.3, "아")]
    assert align_inside(heard(synthetic["school"].samples), spans) == [None] * 4


def test_real_speech_aligns_and_another_transcript_does_not(talks):
    def is_flagged(sentence, text):
        try:
            return not all(word.fits for word in align(sentence.samples, text).words)
        except DualGlobError:
            return True

    right = [sentence for sentence in talks if not is_flagged(sentence, sentence.text)]
    assert len(right) >= 0.9 * len(talks)
    errors = [error for each in right for error in errors_s(align(each.samples, each.text).words, each.syllables)]
    assert np.mean(np.array(errors) <= 0.051) > 0.92
    assert np.mean([is_flagged(one, two.text) for one, two in pairwise(talks)]) > 0.9
