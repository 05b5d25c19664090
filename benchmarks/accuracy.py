"""Agreement with reference labels, through the command line. Prints Markdown.

    python -m benchmarks.accuracy CORPUS... [--model FILE]

Each corpus has the tiers AP, syllable, pattern and boundary. The read speech is refused for a model that learned
from it: `benchmarks.held_out` scores that by cross-validation.
"""

import argparse
import json
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.references import READ
from benchmarks.running import annotate, print_columns, tool
from praat_dualglob.model.files import read_recipe


def evaluate(corpus: Path, *options: str) -> dict:
    with TemporaryDirectory() as scratch:
        out, scores = Path(scratch, "out"), Path(scratch, "scores.json")
        rows = annotate(corpus, out, *options)
        tool("evaluate", out, "--json", scores, "--reference-tier", "pattern")
        unsure = sum(row["boundary_tone"] == "X%?" for row in rows) / sum(bool(row["boundary_tone"]) for row in rows)
        speakers = len({row["speaker"] for row in rows})
        return json.loads(scores.read_text(encoding="utf-8")) | {"unsure": unsure, "speaker_count": speakers}


def column(corpus: Path, *options: str) -> dict[str, str]:
    scores, blind = evaluate(corpus, *options), evaluate(corpus, *options, "--ignore-text")
    low, high = scores["accuracy"]["interval"]
    return {
        "Speakers; APs with a reference": f"{scores['speaker_count']}; {scores['accuracy']['total']:,}",
        "Pattern agreement": f"{scores['accuracy']['value']:.1%}",
        "95% interval over APs": f"{100 * low:.1f}–{high:.1%}",
        "Text-only baseline": f"{scores['baseline']['accuracy']['value']:.1%}",
        "Macro-F1": f"{scores['macro_f1']:.3f}",
        "Cohen's kappa": f"{scores['kappa']:.3f}",
        "Agreement in the more confident half": f"{scores['confident_half']:.1%}",
        "Expected calibration error": f"{scores['calibration']['error']:.3f}",
        "IP-medial APs": f"{scores['per_ip_position']['medial']['accuracy']['value']:.1%}",
        "IP-final APs": f"{scores['per_ip_position']['final']['accuracy']['value']:.1%}",
        "IP-final APs with the right boundary tone": f"{scores['boundaries']['tone']['value']:.1%}",
        "APs answered `?`": f"{scores['unanswered']['value']:.1%}",
        "Boundary tones answered `X%?`": f"{scores['unsure']:.1%}",
        "Pattern agreement with `--ignore-text`": f"{blind['accuracy']['value']:.1%}",
        "Onset score with `--ignore-text`": f"{blind['onset']['score']:.3f}",
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpora", type=Path, nargs="+")
    parser.add_argument("--model", type=Path)
    arguments = parser.parse_args()
    if read_recipe(arguments.model).licence and any(corpus.name in READ for corpus in arguments.corpora):
        parser.error("this model learned from the read speech. Use benchmarks.held_out.")
    options = ["--model", arguments.model] if arguments.model else []
    print_columns({f"`{corpus.name}`": column(corpus, *options) for corpus in arguments.corpora})


if __name__ == "__main__":
    main()
