"""Agreement with reference labels, and how steady the labels are, through the command line. Prints Markdown.

    python benchmarks/accuracy.py READ [--talks TALKS] [--held-out SPEAKER,...] [--model FILE]

READ has a subfolder per speaker, with the tiers AP, syllable, pattern and boundary.
"""

import argparse
import csv
import json
import shutil
import subprocess
import sys
from collections.abc import Callable
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import parselmouth
import soxr

Change = Callable[[parselmouth.Sound], parselmouth.Sound]


def quiet_stereo(sound: parselmouth.Sound) -> parselmouth.Sound:
    samples = soxr.resample(sound.values[0], sound.sampling_frequency, 44100)
    return parselmouth.Sound(np.outer([0.05, 0.03], samples), 44100)


def noisy(sound: parselmouth.Sound) -> parselmouth.Sound:
    """White noise 20 dB below the whole file's level."""
    samples = sound.values[0] / 2
    noise = np.random.default_rng(0).normal(0, samples.std() / 10, len(samples))
    return parselmouth.Sound(samples + noise, sound.sampling_frequency)


def changed_copy(corpus: Path, target: Path, change: Change) -> Path:
    shutil.copytree(corpus, target, ignore=shutil.ignore_patterns("*.flac", "*.wav"), copy_function=shutil.copyfile)
    for path in [*corpus.rglob("*.flac"), *corpus.rglob("*.wav")]:
        change(parselmouth.Sound(str(path))).save(str(target / path.relative_to(corpus).with_suffix(".wav")), "WAV")
    return target


def tool(*arguments: object) -> None:
    command = [sys.executable, "-m", "praat_dualglob", *map(str, arguments), "--quiet"]
    subprocess.run(command, check=True, stdout=subprocess.DEVNULL)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("read", type=Path)
    parser.add_argument("--talks", type=Path)
    parser.add_argument("--held-out", default="")
    parser.add_argument("--model")
    arguments = parser.parse_args()
    everyone = sorted(path.name for path in arguments.read.iterdir() if path.is_dir())
    held_out = [name for name in everyone if name in arguments.held_out.split(",")]
    groups = (
        {"Development": [name for name in everyone if name not in held_out], "Held out": held_out} if held_out else {}
    )
    groups["All"] = everyone

    with TemporaryDirectory() as scratch:
        work = Path(scratch)

        def annotate(name: str, corpus: Path, *options: str) -> list[dict[str, str]]:
            model = ["--model", arguments.model] if arguments.model else []
            tool("annotate", corpus, "--out", work / name, "--table", work / f"{name}.csv", *model, *options)
            with (work / f"{name}.csv").open(encoding="utf-8-sig") as table:
                return list(csv.DictReader(table))

        def evaluate(folders: list[Path], *options: str) -> dict:
            tool("evaluate", *folders, "--json", work / "scores.json", *options)
            return json.loads((work / "scores.json").read_text(encoding="utf-8"))

        plain = annotate("plain", arguments.read)
        annotate("blind", arguments.read, "--ignore-text")
        others = {
            "with `--pitch praat`": annotate("praat", arguments.read, "--pitch", "praat"),
            "for a quiet 44.1 kHz stereo copy": annotate("q", changed_copy(arguments.read, work / "1", quiet_stereo)),
            "with noise at 20 dB": annotate("n", changed_copy(arguments.read, work / "2", noisy)),
        }
        columns = []
        for speakers in groups.values():
            scores, blind = (
                evaluate([work / run / name for name in speakers], "--reference-tier", "pattern")
                for run in ("plain", "blind")
            )
            low, high = scores["accuracy"]["interval"]
            column = {
                "Speakers; APs with a reference": f"{len(speakers)}; {scores['accuracy']['total']:,}",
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
                "Pattern agreement with `--ignore-text`": f"{blind['accuracy']['value']:.1%}",
                "Onset score with `--ignore-text`": f"{blind['onset']['score']:.3f}",
            }
            for name, rows in others.items():
                pairs = [(a, b) for a, b in zip(plain, rows, strict=True) if a["speaker"] in speakers]
                column[f"Same label {name}"] = f"{np.mean([a['pattern'] == b['pattern'] for a, b in pairs]):.1%}"
            columns.append(column)
        print("| Measure |", " | ".join(groups), "|\n|---|" + "---|" * len(groups))
        for measure in columns[0]:
            print(f"| {measure} |", " | ".join(column[measure] for column in columns), "|")
        if arguments.talks:
            annotate("talks", arguments.talks, "--ignore-text")
            print(
                f"\nOnset score on the talks, with `--ignore-text`: {evaluate([work / 'talks'])['onset']['score']:.3f}"
            )


if __name__ == "__main__":
    main()
