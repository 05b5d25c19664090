"""The default model's scores on speech that it did not learn from, against model-labelled references. Prints Markdown.

    python -m benchmarks.held_out ../shared/speech [--jobs N] [--simulated]

The read speech is scored by cross-validation: the rebuild is repeated without each quarter of the speakers, and the
phraser also goes without the texts that it is scored on. The talks are scored by the shipped file.
"""

import argparse
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from statistics import fmean

import torch
from threadpoolctl import threadpool_limits

from benchmarks.phrasing import phrasing_scores
from benchmarks.references import READ, TALKS, Sentence, read_sentences
from benchmarks.resynthesis import resynthesis_scores
from benchmarks.running import print_columns
from praat_dualglob.evaluation import scores
from praat_dualglob.ktobi.hangul import expected_first_tone, hangul_syllables
from praat_dualglob.ktobi.patterns import UNKNOWN, UNSURE_BOUNDARY
from praat_dualglob.model.classifier import Model
from praat_dualglob.model.files import SIMULATED, load_model
from praat_dualglob.training.shipped import SEED, Lesson, gather_lessons, phraser_from, tuned_on
from praat_dualglob.utterance import AP

LABELS = Path(__file__).parent.parent / "data" / "labels.tsv"
SPEAKER_FOLDS, TEXT_FOLDS = 4, 3
RESYNTHESISED_EVERY = 3

Case = tuple[Model, Sentence]


def speaker_folds(sentences: Sequence[Sentence]) -> list[set[str]]:
    """With about as many sentences in each."""
    counts = Counter(sentence.speaker for sentence in sentences)
    folds = [set() for _ in range(SPEAKER_FOLDS)]
    for speaker, _ in counts.most_common():
        min(folds, key=lambda fold: sum(counts[each] for each in fold)).add(speaker)
    return folds


def wording(transcript: str) -> str:
    return "".join(hangul_syllables(transcript))


def cross_validated(sentences: Sequence[Sentence], lessons: Sequence[Lesson], start: Model) -> Iterator[Case]:
    for speakers in speaker_folds(sentences):
        others = [each for each in lessons if not each.sentence or each.sentence.speaker not in speakers]
        tuned = tuned_on(start, others, seed=SEED)
        held = [sentence for sentence in sentences if sentence.speaker in speakers]
        texts = sorted({wording(sentence.transcript) for sentence in held})
        for part in range(TEXT_FOLDS):
            unseen = set(texts[part::TEXT_FOLDS])
            taught = [each for each in others if not each.sentence or wording(each.sentence.transcript) not in unseen]
            model = replace(tuned, phraser=phraser_from(taught, seed=SEED))
            yield from ((model, sentence) for sentence in held if wording(sentence.transcript) in unseen)


def tone_scores(cases: Sequence[Case]) -> dict[str, str]:
    answers = [(sentence.speaker, ap) for model, sentence in cases for ap in model.predict(sentence.given_aps).aps]
    blind = [ap for model, sentence in cases for ap in model.predict(sentence.given_aps, use_text=False).aps]
    speakers, aps = zip(*((speaker, ap) for speaker, ap in answers if ap.pattern), strict=True)
    reference, predicted = [ap.pattern for ap in aps], [ap.predicted for ap in aps]
    rights = [ap.predicted == ap.pattern for ap in aps]
    low, high = scores.grouped_interval(rights, speakers)
    confidences = [ap.confidence or 0 for ap in aps]
    onsets = [(expected_first_tone(ap.text), ap.predicted[0]) for ap in blind if len(ap.syllables) > 1]
    return {
        "Speakers; APs with a reference": f"{len(set(speakers))}; {len(aps):,}",
        "Pattern": f"{fmean(rights):.1%}",
        "95% interval over speakers": f"{100 * low:.1f}–{high:.1%}",
        "Macro-F1": f"{scores.macro_f1(reference, predicted, ignore=UNKNOWN):.3f}",
        "Pattern in the more confident half": f"{scores.confident_half(confidences, rights):.1%}",
        "Calibration error": f"{scores.calibration(confidences, rights).error:.3f}",
        "Pattern with `--ignore-text`": f"{fmean(ap.predicted == ap.pattern for ap in blind if ap.pattern):.1%}",
        "Onset score with `--ignore-text`": (
            f"{scores.balanced_accuracy(*zip(*(pair for pair in onsets if pair[0]), strict=True)):.3f}"
        ),
    } | ending_scores([ap for _, ap in answers if ap.label.ending is not None])


def ending_scores(aps: Sequence[AP]) -> dict[str, str]:
    def is_right(ap: AP) -> bool:
        return ap.prediction.boundary_tone == ap.label.ending

    final = [ap for ap in aps if ap.label.ending]
    rated = [ap for ap in aps if ap.prediction.boundary_confidence is not None]
    error = scores.calibration([ap.prediction.boundary_confidence for ap in rated], list(map(is_right, rated))).error
    return {
        "Boundary tone of IP-final APs": f"{fmean(map(is_right, final)):.1%}",
        "Of those, answered `X%?`": f"{fmean(ap.prediction.boundary_tone == UNSURE_BOUNDARY for ap in final):.1%}",
        "IP-medial APs given no boundary tone": f"{fmean(is_right(ap) for ap in aps if not ap.label.ending):.1%}",
        "Calibration error of `boundary_confidence`": f"{error:.3f}",
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("speech", type=Path)
    parser.add_argument("--jobs", type=int, default=1)
    parser.add_argument("--simulated", action="store_true", help="score that model, which needs no cross-validation")
    arguments = parser.parse_args()
    start = load_model(SIMULATED)
    shipped = start if arguments.simulated else load_model()
    sentences = list(read_sentences(arguments.speech, READ))
    if arguments.simulated:
        read = [(start, sentence) for sentence in sentences]
    else:
        torch.set_num_threads(1)
        with threadpool_limits(1):
            lessons = gather_lessons(arguments.speech, LABELS, start.recipe, seed=SEED, jobs=arguments.jobs)
            read = list(cross_validated(sentences, lessons, start))
    talks = [(shipped, sentence) for sentence in read_sentences(arguments.speech, TALKS)]
    for measure, every in (tone_scores, 1), (phrasing_scores, 1), (resynthesis_scores, RESYNTHESISED_EVERY):
        print_columns({"Read": measure(read[::every]), "Talks": measure(talks)})
        print(flush=True)


if __name__ == "__main__":
    main()
