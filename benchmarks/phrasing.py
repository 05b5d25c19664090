"""How well APs and syllable times are found, against model-labelled references.

    python benchmarks/phrasing.py ../shared/speech [--speakers development|held-out|all]

The folder holds read/ (sounds and reference tiers), read-aligner/ and read-passes.tsv.
"""

import argparse
import csv
import re
import time
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from statistics import mean

from praat_dualglob.audio.sound import open_audio
from praat_dualglob.model.classifier import Model
from praat_dualglob.model.files import load_model
from praat_dualglob.phrasing.grouping import phrased
from praat_dualglob.phrasing.utterances import read_utterances
from praat_dualglob.pitch.track import PitchTrack
from praat_dualglob.pitch.tracking import track_pitch
from praat_dualglob.settings import Settings
from praat_dualglob.textgrid.grid import read_grid
from praat_dualglob.textgrid.roles import find_tier
from praat_dualglob.textgrid.tiers import Tier
from praat_dualglob.utterance import AP, Utterance

HELD_OUT = {"F_ava", "F_neb", "F_pfi", "M_emg", "M_nel", "M_pmc"}


@dataclass(frozen=True)
class Sentence:
    track: PitchTrack
    tiers: Sequence[Tier]  # the aligner's and the reference's
    junctures: dict[int, bool]  # by the count of words before it, where both passes agree: whether an AP ends

    def voice(self, *tier_names: str) -> Utterance:
        return read_utterances([find_tier(self.tiers, name) for name in tier_names], Settings())[0]


def read_sentences(speech: Path, speakers: str, model: Model) -> Iterator[Sentence]:
    with (speech / "read-passes.tsv").open(encoding="utf-8") as table:
        rows = list(csv.DictReader(table, delimiter="\t"))
    for row in rows:
        name = row["file"]
        if speakers != "all" and (name.split("/")[0] in HELD_OUT) != (speakers == "held-out"):
            continue
        audio = open_audio(speech / "read" / f"{name}.flac")
        grids = [read_grid(speech / folder / f"{name}.TextGrid") for folder in ("read", "read-aligner")]
        one, two = ({int(last) for last in re.findall(r"(\d+)=", row[column])} for column in ("pass_1", "pass_2"))
        yield Sentence(
            track_pitch(audio.blocks(), audio.sr, model.recipe.tracker),
            [tier for grid in grids for tier in grid.tiers],
            {count: count in one for count in range(1, max(one)) if (count in one) == (count in two)},
        )


def junctures_right(sentence: Sentence, phrases: Sequence[AP]) -> list[bool]:
    words, ends_s = sentence.voice("word").units, {round(phrase.end_s, 3) for phrase in phrases}
    return [(round(words[count - 1].end_s, 3) in ends_s) == ends for count, ends in sentence.junctures.items()]


def references_right(sentence: Sentence, phrases: Sequence[AP], model: Model) -> tuple[list[bool], list[bool]]:
    """For each reference AP that has a pattern: whether its span was found, and whether with that pattern."""
    answers = model.predict(Utterance(tuple(phrases), sentence.track)).aps
    found = {(round(a.start_s, 3), round(a.end_s, 3)): a.pattern for a in answers}
    references = [((round(a, 3), round(b, 3)), text) for a, b, text in find_tier(sentence.tiers, "pattern").items]
    return [span in found for span, _ in references], [found.get(span) == text for span, text in references]


def edge_errors_ms(sentence: Sentence, phrases: Sequence[AP]) -> list[float]:
    """Of the syllable edges inside `phrases`, against the aligner's."""
    found = [(syllable.start_s, index > 0) for phrase in phrases for index, syllable in enumerate(phrase.syllables)]
    aligned = find_tier(sentence.tiers, "syllable").items
    return [1000 * abs(time_s - item.start_s) for (time_s, inner), item in zip(found, aligned, strict=True) if inner]


def print_phrasing(sentences: Sequence[Sentence], model: Model) -> None:
    print(f"{'APs from':24}{'junctures':>12}{'span':>12}{'and pattern':>12}{'CPU ms':>12}")
    for title, tier_names, as_given in (
        ("one per word", ("word", "phone"), True),
        ("words and phones", ("word", "phone"), False),
        ("words alone", ("word",), False),
        ("the reference", ("AP", "syllable"), True),
    ):
        right: dict[str, list[bool]] = defaultdict(list)
        voices = [sentence.voice(*tier_names) for sentence in sentences]
        voices = [replace(voice, aps=voice.units) for voice in voices] if as_given else voices
        began_s = time.process_time()
        found = [phrased(timed(voice, sentence.track)).aps for voice, sentence in zip(voices, sentences, strict=True)]
        cpu_ms = 1000 * (time.process_time() - began_s) / len(sentences)
        for sentence, phrases in zip(sentences, found, strict=True):
            spans, patterns = references_right(sentence, phrases, model)
            right["junctures"] += junctures_right(sentence, phrases)
            right["span"] += spans
            right["pattern"] += patterns
        print(f"{title:24}" + "".join(f"{mean(values):12.1%}" for values in right.values()) + f"{cpu_ms:12.2f}")
    print(f"{len(sentences)} sentences, {len(right['junctures'])} junctures, {len(right['span'])} reference APs\n")


def print_timing(sentences: Sequence[Sentence], model: Model) -> None:
    print(f"{'Syllables of given APs':24}{'error ms':>12}{'within 30':>12}{'pattern':>12}")
    for title, tier_names, estimate in (
        ("even split", ("AP",), False),
        ("estimated", ("AP",), True),
        ("aligned", ("AP", "syllable"), False),
    ):
        errors_ms, patterns = [], []
        for sentence in sentences:
            voice = sentence.voice(*tier_names)
            phrases = phrased(timed(voice, sentence.track)).aps if estimate else voice.units
            errors_ms += edge_errors_ms(sentence, phrases)
            patterns += references_right(sentence, phrases, model)[1]
        close = mean(error_ms <= 30 for error_ms in errors_ms)
        print(f"{title:24}{mean(errors_ms):12.1f}{close:12.1%}{mean(patterns):12.1%}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("speech", type=Path)
    parser.add_argument("--speakers", choices=("development", "held-out", "all"), default="development")
    arguments = parser.parse_args()
    model = load_model(None)
    sentences = list(read_sentences(arguments.speech, arguments.speakers, model))
    print_phrasing(sentences, model)
    print_timing(sentences, model)


if __name__ == "__main__":
    main()
