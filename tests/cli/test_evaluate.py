import json
import shutil
import subprocess
import sys

import pytest

from praat_dualglob.cli import main
from praat_dualglob.labels.record import Record, content_digest, span_digest
from praat_dualglob.textgrid.grid import Grid
from praat_dualglob.textgrid.praat import build_textgrid
from praat_dualglob.textgrid.tiers import Item, Tier

TEXTS = ("영만이네는", "사과를", "일찍", "먹어요")
ANSWERS = ("LHLH", "HH", "HH", "LHL")


def tier(name, *labels):
    """One label for each second; an empty one leaves the interval blank."""
    return Tier(name, tuple(Item(second, second + 1, label) for second, label in enumerate(labels) if label))


def points(name, *items):
    return Tier(name, tuple(Item(time_s, time_s, text) for time_s, text in items), is_points=True)


def annotated(*, shown=ANSWERS, flags=(), checked=(), prefix=""):
    """The tool's tiers with ANSWERS, after a person has made `dg-pattern` read `shown`."""
    records = [
        Record(
            answer, 0.9, "LH", 0.05, "L%" if second == 3 else "", flags=flags,
            status="checked" if second in checked else "",
            span_digest=span_digest(second, second + 1), content_digest=content_digest(answer, []),
        )
        for second, answer in enumerate(ANSWERS)
    ]  # fmt: skip
    return [tier(f"{prefix}dg-pattern", *shown), tier(f"{prefix}dg-confidence", *map(str, records))]


@pytest.fixture
def write(tmp_path):
    def write(name, *tiers, text=True):
        path = tmp_path / "corpus" / f"{name}.TextGrid"
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(Grid.from_praat(build_textgrid([tier("AP", *TEXTS)] * text + list(tiers), 0, 5)).to_bytes())
        return path

    return write


@pytest.fixture
def evaluate(tmp_path, capsys):
    def evaluate(*arguments, status=0, corpus=tmp_path / "corpus"):
        """The JSON file, if one was written, and all that was printed."""
        target = tmp_path / "scores.json"
        target.unlink(missing_ok=True)
        found = main(["evaluate", str(corpus), "--json", str(target), *map(str, arguments)])
        printed = "".join(capsys.readouterr())
        assert found == status, printed
        return json.loads(target.read_bytes()) if target.exists() else None, printed

    return evaluate


def counts(share):
    return share["count"], share["total"]


def test_the_models_own_answers_are_scored_not_the_corrections(write, evaluate):
    truth = ("LHLH", "HLH", "LH", "LHL")
    write("a", tier("gold", *truth), tier("boundary", "-", "H%", "-", "L%"), *annotated(shown=truth))
    for extra in (), ("--predicted-tier", "dg-pattern"):
        scores, printed = evaluate("--reference-tier", "gold", *extra)
        assert counts(scores["accuracy"]) == counts(scores["span_and_pattern"]) == (2, 4)
        assert scores["calibration"]["error"] == pytest.approx(0.4)
        assert counts(scores["boundaries"]["tone"]) == (1, 2)
        assert counts(scores["onset"]["low"]) == (2, 2)
        assert counts(scores["onset"]["high"]) == (1, 1)  # not 일찍
        assert "50.0%" in printed and "independent" in printed and "--ignore-text" in printed


def test_corrections_as_the_reference_leave_unchecked_aps_out(write, evaluate):
    write("a", *annotated(shown=("LHLH", "HLH", "HH", "LHL"), checked=[0]))
    scores, printed = evaluate("--reference-tier", "dg-pattern")
    assert counts(scores["accuracy"]) == (1, 2)
    assert "no random sample" in printed


def test_the_model_is_never_its_own_reference(write, evaluate):
    write("a", *annotated())
    assert "accepted or changed" in evaluate("--reference-tier", "dg-pattern", status=2)[1]
    assert "cannot be the reference" in evaluate("--reference-tier", "dg-confidence", status=2)[1]
    write("a", annotated()[0])
    assert "rename the tier" in evaluate("--reference-tier", "dg-pattern", status=2)[1]


def test_a_correction_whose_ap_was_split_is_listed_not_scored(write, evaluate):
    labels, records = annotated(checked=[0, 1])
    split = annotated(checked=[0, 1], flags=("ap-split",))[1].items[0]
    write("a", labels, Tier(records.name, (split, *records.items[1:])))
    scores, _ = evaluate("--reference-tier", "dg-pattern")
    assert (counts(scores["accuracy"]), counts(scores["span_and_pattern"])) == ((1, 1), (1, 2))


def test_files_outside_a_blind_sample_are_no_failures(write, evaluate):
    write("a", tier("dg-blind", "", "HH", "LH"), *annotated())
    write("b", *annotated())
    scores, _ = evaluate("--reference-tier", "dg-blind")
    assert (counts(scores["accuracy"]), scores["without_reference"], scores["warnings"]) == ((1, 2), 2, [])


def test_training_aps_are_warned_of_even_when_quiet(write, evaluate):
    write("a", tier("gold", *ANSWERS), *annotated(flags=("trained-on",)))
    scores, printed = evaluate("--reference-tier", "gold", "--quiet")
    assert scores["trained_on"] == 4
    assert printed.startswith("Warning: The model was trained on 4 of the 4")


@pytest.mark.parametrize("text", [True, False])
def test_two_people(write, evaluate, text):
    kim = points(
        "kim", (0.1, "L"), (0.9, "Ha"), (1.1, "H"), (1.9, "Ha"), (2.1, "L"), (2.9, "Ha"), (3.1, "L"), (4, "L%")
    )
    write("a", kim, tier("lee", "lh", "H-L", "", "L L%"), text=text)
    scores, _ = evaluate("--reference-tier", "kim", "--predicted-tier", "lee")
    assert (counts(scores["accuracy"]), scores["without_prediction"], scores["calibration"]) == ((2, 3), 1, None)
    assert counts(scores["boundaries"]["tone"]) == (1, 1)
    swapped, _ = evaluate("--reference-tier", "lee", "--predicted-tier", "kim")
    assert (swapped["accuracy"], swapped["kappa"]) == (scores["accuracy"], scores["kappa"])


def test_a_predicted_question_mark_is_wrong_and_a_reference_one_is_left_out(write, evaluate):
    write("a", tier("kim", "LH", "HH", "?"), tier("lee", "LH", "?", "HH"))
    scores, _ = evaluate("--reference-tier", "kim", "--predicted-tier", "lee")
    assert (counts(scores["accuracy"]), counts(scores["unanswered"])) == ((1, 2), (1, 3))
    assert [(each["tier"], each["start_s"]) for each in scores["unreadable"]] == [("kim", 2)]


def test_other_spans_and_unreadable_labels_are_listed_as_text(write, evaluate):
    gold = Tier("gold", (Item(0, 1, "LHLH"), Item(1, 3, "HHLH"), Item(3, 4, "[/red]:smile:")))
    write("[bold]s/a", gold, *annotated())
    scores, printed = evaluate("--reference-tier", "gold")
    assert (counts(scores["accuracy"]), counts(scores["span_and_pattern"])) == ((1, 1), (1, 2))
    assert [(each["start_s"], each["end_s"]) for each in scores["other_spans"]] == [(1, 3)]
    assert "[bold]s/a.TextGrid, tier gold, 3.000 s: '[/red]:smile:'" in printed


def test_a_blank_boundary_is_medial_only_in_a_corpus_without_dashes(write, evaluate):
    write("a", tier("gold", *ANSWERS), tier("boundary", "", "", "", "L%"), *annotated())
    assert counts(evaluate("--reference-tier", "gold")[0]["boundaries"]["ip_end_accuracy"]) == (4, 4)
    write("b", tier("gold", *ANSWERS), tier("boundary", "-", "", "", "L%"), *annotated())
    assert counts(evaluate("--reference-tier", "gold")[0]["boundaries"]["ip_end_accuracy"]) == (3, 3)


def test_a_references_own_boundary_tones_win_over_a_tier_that_was_not_named(write, evaluate):
    write("a", tier("gold", *ANSWERS[:3], "L +H L%"), tier("boundary", "-", "-", "-", "H%"), *annotated())
    assert counts(evaluate("--reference-tier", "gold")[0]["boundaries"]["tone"]) == (1, 1)
    assert counts(evaluate("--reference-tier", "gold", "--boundary-tier", "3")[0]["boundaries"]["tone"]) == (0, 1)


def test_folding_is_asked_for(write, evaluate):
    write("a", tier("gold", "LHLLH", "HH"), *annotated())
    assert counts(evaluate("--reference-tier", "gold")[0]["accuracy"]) == (1, 1)
    assert counts(evaluate("--reference-tier", "gold", "--fold-labels")[0]["accuracy"]) == (2, 2)


def test_speakers_and_sexes(write, evaluate, tmp_path):
    write("s1/a", tier("gold", *ANSWERS), *annotated())
    two = [
        each
        for name, gold in (("Min - ", ANSWERS), ("Jun - ", ("LH",)))
        for each in (tier(f"{name}AP", *TEXTS), tier(f"{name}gold", *gold), *annotated(prefix=name))
    ]
    write("s2/dialogue", *two, text=False)
    (tmp_path / "who.csv").write_text("speaker,sex\ns1,F\nMin,F\nJun,M\n")
    scores, _ = evaluate("--reference-tier", "gold", "--speakers", tmp_path / "who.csv")
    found = {name: counts(group["accuracy"]) for name, group in (scores["per_speaker"] | scores["per_sex"]).items()}
    assert found == {"s1": (4, 4), "Min": (4, 4), "Jun": (0, 1), "F": (8, 8), "M": (0, 1)}


def test_files_taken_for_speakers_are_pointed_out(write, evaluate):
    for name in "ab":
        write(name, tier("gold", *ANSWERS), *annotated())
    assert "Each file counts as a speaker" in evaluate("--reference-tier", "gold")[1]
    assert "Each file counts as a speaker" not in evaluate("--reference-tier", "gold", "--speaker", "folder")[1]


def test_a_bad_file_fails_alone(write, evaluate):
    write("a", tier("gold", *ANSWERS), *annotated())
    write("b", tier("glod", *ANSWERS), *annotated())
    write("c").write_text("not a grid")
    scores, printed = evaluate("--reference-tier", "gold", status=1)
    assert counts(scores["accuracy"]) == (4, 4)
    assert [each["name"] for each in scores["problems"]] == ["b.TextGrid", "c.TextGrid"]
    assert 'b.TextGrid: no tier "gold". Tiers here: 1 AP, 2 glod' in printed


def test_wrong_calls_write_nothing(write, evaluate):
    write("a", tier("gold", *ANSWERS), *annotated())
    for arguments, words in [
        (["--reference-tier", "silver"], "Tiers here: 1 AP, 2 gold"),
        (["--reference-tier", "gold", "--predicted-tier", "2"], "both tier 2"),
        (["--reference-tier", "AP"], "readable label"),
        (["--reference-tier", "gold", "--boundary-tier", "tones"], "--boundary-tier"),
    ]:
        scores, printed = evaluate(*arguments, status=2)
        assert scores is None and words in printed


def test_json_never_replaces_an_input(write, tmp_path):
    grid = write("a", tier("gold", *ANSWERS), *annotated())
    table, notes = tmp_path / "who.json", tmp_path / "results.csv"
    for path in table, notes:
        path.write_text("speaker\na\n")
    for target in grid, table, notes:
        before = target.read_bytes()
        assert main(["evaluate", str(grid), "--speakers", str(table), "--json", str(target)]) == 2
        assert target.read_bytes() == before


def test_annotated_grids_need_no_model(write):
    grid = write("a", tier("gold", *ANSWERS), *annotated())
    script = (
        "import sys; from praat_dualglob.cli import main; status = main(sys.argv[1:]);"
        "sys.exit(status or sorted({'torch', 'numba', 'sklearn'} & set(sys.modules)) or 0)"
    )
    subprocess.run([sys.executable, "-c", script, "evaluate", grid, "--reference-tier", "gold"], check=True)


@pytest.mark.parametrize("extra", [(), ("--speaker", "folder", "--pitch", "praat", "--ignore-text")])
def test_labelling_in_memory_scores_what_annotate_writes(evaluate, examples, tmp_path, extra):
    corpus, out = shutil.copytree(examples, tmp_path / "corpus"), tmp_path / "out"
    before = {path: path.is_file() and path.read_bytes() for path in corpus.rglob("*")}
    fresh, _ = evaluate("--reference-tier", "pattern", *extra)
    assert {path: path.is_file() and path.read_bytes() for path in corpus.rglob("*")} == before
    assert main(["annotate", str(corpus), "--out", str(out), *extra]) == 0
    stored, _ = evaluate("--reference-tier", "pattern", corpus=out)
    assert (fresh.pop("labelled_now"), stored.pop("labelled_now")) == (fresh["files"], 0)
    assert fresh == stored
    assert fresh["accuracy"]["total"] > 10 and fresh["settings"][0]["use_text"] == (not extra)


def test_a_setting_labels_annotated_grids_again(evaluate, examples, tmp_path):
    corpus = shutil.copytree(examples, tmp_path / "corpus")
    assert main(["annotate", str(corpus)]) == 0
    scores, _ = evaluate("--ignore-text")
    assert scores["labelled_now"] == scores["files"]
    assert [run["use_text"] for run in scores["settings"]] == [False]
    assert scores["onset"]["score"] > 0.5 and scores["accuracy"]["value"] is None


def test_no_answers_and_no_sound(write, evaluate):
    write("a", tier("gold", *ANSWERS))
    assert "--audio" in evaluate("--reference-tier", "gold", status=2)[1]
