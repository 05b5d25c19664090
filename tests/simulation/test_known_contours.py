from random import Random

import numpy as np
import pytest
from parselmouth import Sound

from praat_dualglob.contours.cleaning import to_semitones
from praat_dualglob.ktobi.patterns import BOUNDARY_TONES, SYMBOLS
from praat_dualglob.model.recipe import DEFAULT
from praat_dualglob.phrasing.utterances import read_utterances
from praat_dualglob.pitch.tracking import track_pitch
from praat_dualglob.settings import Settings
from praat_dualglob.simulation.convention import Thresholds, pattern_of
from praat_dualglob.simulation.resynthesis import Voice
from praat_dualglob.simulation.textbook import Phrase, Style, line_through, targets_of
from praat_dualglob.textgrid.grid import read_grid
from praat_dualglob.utterance import Utterance


def voices_s(count):
    return [(0.2 * number, 0.2 * (number + 1)) for number in range(count)]


@pytest.mark.parametrize("pattern", [pattern for pattern in SYMBOLS if len(pattern) > 1])
def test_the_convention_reads_a_textbook_contour_as_its_pattern(pattern):
    count = len(pattern)
    targets = targets_of(Random(0), Style(hold=0.5), [Phrase(voices_s(count), pattern, "")])
    syllables = line_through(targets, np.arange(20 * count) / 100).reshape(count, -1).tolist()
    assert [target.symbol for target in targets[0]] == list(SYMBOLS[pattern])
    assert pattern_of(syllables, pattern[0] == "H", "", Thresholds()) == pattern


@pytest.mark.parametrize("tone", BOUNDARY_TONES)
def test_a_boundary_tone_has_a_target_for_each_letter_in_the_last_syllable(tone):
    [targets] = targets_of(Random(0), Style(), [Phrase(voices_s(2), "LL" if tone == "L%" else "LH", tone)])
    turns = [target for target in targets[1:] if target.symbol]
    assert [turn.symbol for turn in turns] == [*tone[:-2], tone]
    assert "".join("H" if turn.height_st > 0 else "L" for turn in turns) + "%" == tone
    assert all(0.2 < turn.time_s < 0.4 for turn in turns)


def tracked(sound):
    return track_pitch(sound.values[0], sound.sampling_frequency, DEFAULT.tracker)


def test_a_resynthesised_voice_passes_through_the_targets_or_holds_a_monotone(examples):
    sound = Sound(str(examples / "woman" / "weather.wav"))
    aps = read_utterances(read_grid(examples / "woman" / "weather.TextGrid").tiers, Settings())[0].aps
    voice = Voice(sound, Utterance(aps, tracked(sound)))
    made = voice.by_the_book(aps, Random(1), Style())
    times_s, heights_st = np.array([target[:2] for own in made.targets for target in own]).T
    track = tracked(made.sound)
    offsets_st = np.interp(times_s, track.times_s, to_semitones(track.f0_hz)) - heights_st
    assert np.mean(abs(offsets_st - np.nanmedian(offsets_st)) < 0.5) > 0.9
    assert np.ptp(np.nanpercentile(to_semitones(tracked(voice.monotone()).f0_hz), [10, 90])) < 0.3
