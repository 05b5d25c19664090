from dataclasses import replace

import numpy as np
import pytest
from safetensors.numpy import save_file
from sklearn.model_selection import StratifiedKFold

from praat_dualglob.errors import UsageError
from praat_dualglob.experiments import comparisons
from praat_dualglob.experiments.cells import cells_of, held_out, sample, summarise
from praat_dualglob.experiments.comparisons import DUAL_GLOB
from praat_dualglob.experiments.protocol import QUICK, Protocol
from praat_dualglob.experiments.systems import OWN, System
from praat_dualglob.experiments.tables import Score, Table, as_csv, as_markdown
from tests.toy_examples import toy_examples

EXAMPLES = toy_examples(60)


def test_the_folds_are_scikit_learns_with_seed_42():
    wanted = StratifiedKFold(5, shuffle=True, random_state=42).split(EXAMPLES.patterns, EXAMPLES.patterns)
    assert [np.flatnonzero(fold).tolist() for fold in held_out(EXAMPLES, Protocol())] == [t.tolist() for _, t in wanted]


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("split", ["stratified", "speaker"])
def test_every_ap_is_tested_once_even_the_only_one_of_its_class(split):
    examples = replace(EXAMPLES, patterns=np.append(EXAMPLES.patterns[1:], 0))
    folds = held_out(examples, Protocol(split, folds=3))
    assert (np.sum(folds, 0) == 1).all()
    if split == "speaker":
        assert not any(set(examples.speakers[fold]) & set(examples.speakers[~fold]) for fold in folds)


@pytest.mark.parametrize(
    ("examples", "protocol", "cause"),
    [
        (EXAMPLES, Protocol("speaker"), "only 4"),
        (EXAMPLES[:6], Protocol(), "no pattern has 5 APs"),
        (EXAMPLES[::3], Protocol(), "two different patterns"),
    ],
)
def test_data_that_cannot_be_divided_gets_a_message(examples, protocol, cause):
    with pytest.raises(UsageError, match=cause):
        held_out(examples, protocol)


def test_a_protocol_says_what_it_cuts():
    assert len(Protocol().describe(10_093)) == 1
    assert all(cut in QUICK.describe(10_093)[1] for cut in ("of 10,093 APs", "of the 5 folds", "epochs", "width"))
    assert len(sample(EXAMPLES, Protocol(most_aps=20))) == 20


def test_a_cell_is_named_for_all_that_decides_it(tmp_path):
    def path(system=DUAL_GLOB, examples=EXAMPLES, **protocol):
        return cells_of(system, examples, Protocol(**protocol), tmp_path)[0].path

    others = [
        path(System("BiLSTM")),
        path(System("BiLSTM"), width=0.5),
        path(System("BiLSTM", augmented=True)),
        path(replace(DUAL_GLOB, sex="F")),
        path(device="cuda"),
        path(examples=toy_examples(60, seed=1)),
        *(path(**change) for change in ({"epochs": 9}, {"scored_epochs": 1}, {"class_balanced": True}, {"folds": 4})),
    ]
    assert len({path(), *others}) == 1 + len(others)
    assert path(run_folds=1) == path(replace(DUAL_GLOB, dimension=1024)) == path()


def test_scores_are_means_over_epochs_then_over_folds(tmp_path):
    cells = cells_of(System("text"), EXAMPLES, Protocol(folds=2), tmp_path)
    for cell, right_epochs in zip(cells, (2, 1), strict=True):
        right = EXAMPLES.patterns[cell.test]
        save_file({OWN: np.stack([right, right if right_epochs == 2 else right * 0])}, cell.path)
    assert summarise(cells) == [Score(0.75, pytest.approx(0.5 / 2**0.5))] * 2
    assert summarise(cells, among=EXAMPLES.sexes == "X") == [None, None]


@pytest.mark.parametrize(
    ("experiment", "names"),
    [
        (
            comparisons.baselines,
            "1D-CNN|BiLSTM|Transformer|InceptionTime|TimesNet|MiniRocket|DLinear|Dual-Glob w/ LightGBM|Dual-Glob w/ RF|"
            "Dual-Glob w/ LR|Text only|Default recipe|Default recipe, text ignored",
        ),
        (
            comparisons.ablation,
            "Pred-C|Pred-A|Glob-Clean|Glob-Augment|Hybrid|Cross-View SupCon|Unified SupCon|Proposed (Dual-Glob)",
        ),
        (comparisons.augmentation, "D1|D2|D3|D4|D5|D6"),
        (lambda run: comparisons.dimension(run, 1024), "64|128|256|512|1024"),
    ],
)
def test_each_comparison_has_the_papers_rows_and_shares_dual_glob(tmp_path, experiment, names):
    def answer_rightly(systems):
        assert DUAL_GLOB in systems
        results = {system: cells_of(system, EXAMPLES, Protocol(run_folds=1), tmp_path) for system in systems}
        assert len({cell.path for (cell,) in results.values()}) == len(systems)
        for system, (cell,) in results.items():
            save_file(dict.fromkeys(system.outputs, EXAMPLES.patterns[cell.test][None]), cell.path)
        return results

    table = next(experiment(answer_rightly))
    assert "|".join(str(row[0]) for row in table.rows) == names
    assert all(len(row) == len(table.columns) and row[-1] in (1, Score(1, None)) for row in table.rows)


def test_a_table_as_markdown_and_csv():
    table = Table("t", "Title", ["Model", "Acc", "APs"], [["a, b", Score(0.5, 0.01234), 3], ["c", None, 4]])
    assert as_csv(table).splitlines() == ["Model,Acc,Acc SD,APs", '"a, b",0.5000,0.0123,3', "c,,,4"]
    assert as_markdown(table).splitlines()[4] == "| a, b  | 0.5000 ± 0.0123 | 3   |"
