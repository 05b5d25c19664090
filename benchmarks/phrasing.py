"""How well APs are found from words, against model-labelled references. Prints Markdown.

    python -m benchmarks.phrasing ../shared/speech [--model FILE]

This scores one model on the talks, and on the read speech too if it never learned from that.
"""

import argparse
from collections import defaultdict
from collections.abc import Iterable, Iterator
from pathlib import Path
from statistics import fmean

from benchmarks.references import READ, TALKS, Sentence, read_sentences
from benchmarks.running import print_columns
from praat_dualglob.evaluation.scores import calibration
from praat_dualglob.model.classifier import Model
from praat_dualglob.model.files import load_model
from praat_dualglob.training.word_labels import Pass
from praat_dualglob.utterance import AP, Utterance

Span = tuple[int, int]  # the counts of words before an AP's start, and before its end


def patterns_by_span(entries: Pass) -> dict[Span, str]:
    firsts = [0, *(stop for stop, _ in entries)]
    return {
        (first, stop): label.pattern if label else "" for first, (stop, label) in zip(firsts, entries, strict=False)
    }


def found_by_span(model: Model, utterance: Utterance, word_count: int) -> dict[Span, AP]:
    """Nothing counts as found if the aligner lost a word."""
    if len(utterance.words) != word_count:
        return {}
    starts_s, ends_s = [word.start_s for word in utterance.words], [word.end_s for word in utterance.words]
    return {(starts_s.index(ap.start_s), ends_s.index(ap.end_s) + 1): ap for ap in model.predict(utterance).aps}


def marks_of(found: dict[Span, AP], sentence: Sentence) -> Iterator[tuple[str, bool]]:
    """Only for what both passes agree on."""
    one, other = map(patterns_by_span, sentence.passes)
    ours, first_pass, second_pass = ({stop for _, stop in spans} for spans in (found, one, other))
    for count in range(1, max(first_pass)):
        if (count in first_pass) == (count in second_pass):
            yield "Word junctures", bool(found) and (count in ours) == (count in first_pass)
    for span, pattern in one.items():
        if pattern and other.get(span) == pattern:
            yield "Span", span in found
            yield "Span and pattern", span in found and found[span].pattern == pattern


def phrasing_scores(cases: Iterable[tuple[Model, Sentence]]) -> dict[str, str]:
    marks, confidences, rights = defaultdict(list), [], []
    for model, sentence in cases:
        one, other = map(patterns_by_span, sentence.passes)
        for source, utterance in ("word tiers", sentence.word_tiers), ("a transcript", sentence.from_transcript):
            found = found_by_span(model, utterance, sentence.passes[0][-1].words_so_far)
            for name, is_right in marks_of(found, sentence):
                marks[f"{name}, from {source}"].append(is_right)
        for span, ap in found.items():
            if (span in one) == (span in other) and ap.prediction.phrasing_confidence is not None:
                confidences.append(ap.prediction.phrasing_confidence)
                rights.append(span in one)
    error = f"{calibration(confidences, rights).error:.3f}" if rights else ""
    shares = {name: f"{fmean(each):.1%} of {len(each):,}" for name, each in sorted(marks.items(), reverse=True)}
    return shares | {"Calibration error of `phrasing_confidence`": error}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("speech", type=Path)
    parser.add_argument("--model", type=Path)
    arguments = parser.parse_args()
    model = load_model(arguments.model)
    sets = {"Talks": TALKS} if model.recipe.licence else {"Read": READ, "Talks": TALKS}
    print_columns(
        {
            name: phrasing_scores((model, sentence) for sentence in read_sentences(arguments.speech, folders))
            for name, folders in sets.items()
        }
    )


if __name__ == "__main__":
    main()
