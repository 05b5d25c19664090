"""All but training works without the libraries of the extra `train`."""

import subprocess
import sys
import tomllib
from pathlib import Path

import pytest

ROOT = Path(__file__).parent.parent
WITHOUT = (
    "import sys; sys.modules.update(dict.fromkeys(['torch', 'sklearn', 'scipy', 'lightgbm', 'pytorch_optimizer']))\n"
    "import praat_dualglob; from praat_dualglob.cli import main\n"
)


def run(code, cwd):
    return subprocess.run([sys.executable, "-c", WITHOUT + code], cwd=cwd, capture_output=True, text=True)


def test_the_plain_install_names_none_of_them():
    project = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))["project"]
    plain, train = (
        {line.split(">")[0] for line in lines}
        for lines in (project["dependencies"], project["optional-dependencies"]["train"])
    )
    assert train == {"torch", "scikit-learn", "scipy", "lightgbm", "pytorch-optimizer"}
    assert not plain & train


def test_annotating_scoring_and_reporting(examples, tmp_path):
    stem = str(examples / "man" / "school")
    code = f"""
assert main(["annotate", {str(examples)!r}, "--out", "out", "--table", "aps.csv"]) == 0
assert main(["evaluate", "out", "--reference-tier", "pattern", "--relabel"]) == 0
assert main(["report", "out", "--out", "report.html", "--reference-tier", "pattern"]) == 0
assert main(["simulate", "--out", "some.npz", "--count", "50"]) == main(["evaluate", "some.npz"]) == 0
assert main(["annotate", {str(ROOT / "demo")!r}, "--out", "aligned"]) == 0
result = praat_dualglob.annotate({stem!r} + ".wav", {stem!r} + ".TextGrid")
result.plot().savefig("a.png")
assert len(result.table) == len(result.embeddings) == 5
import praat_dualglob.plugin.review, praat_dualglob.plugin.folders
"""
    done = run(code, tmp_path)
    assert done.returncode == 0, done.stderr


@pytest.mark.parametrize(
    "call",
    [
        ["train", "--simulated", "20", "--out", "m.safetensors"],
        ["experiment", "ablation", ".", "--out", "results"],
        ["annotate", "EXAMPLES", "--out", "out", "--device", "cuda"],
        [
            "annotate",
            "EXAMPLES",
            "--out",
            "out",
            "--model",
            str(ROOT / "tests/data/stored/format-1-paper-lightgbm.safetensors"),
        ],
    ],
)
def test_anything_else_gives_the_line_to_paste(examples, tmp_path, call):
    done = run(f"sys.exit(main({[str(examples) if each == 'EXAMPLES' else each for each in call]}))", tmp_path)
    assert (done.returncode, done.stderr.splitlines()[-1]) == (2, '  pip install ".[train]"')
