import io
import shutil
import subprocess
import sys

import matplotlib
import numpy as np
import parselmouth
import pytest
import torch
from matplotlib.figure import Figure
from matplotlib.font_manager import fontManager
from parselmouth.praat import call

import praat_dualglob
from praat_dualglob import DualGlobError, annotate
from praat_dualglob.cli import main
from praat_dualglob.model.files import SHIPPED, cached_model

AP, SYLLABLE, DG_PATTERN = 1, 2, 5


def test_it_labels_a_copy(sound, textgrid):
    before = sound.copy(), textgrid.copy()
    result = annotate(sound, textgrid)
    assert (sound, textgrid) == before
    assert [(each.text, each.pattern) for each in result.phrases[:3]] == [
        ("영미네는", "LHLH"),
        ("할머니를", "HHLH"),
        ("아주", "LH"),
    ]
    first = result.phrases[0]
    assert [tone.symbol for tone in first.tones] == ["L", "+H", "L+", "Ha"]
    assert [tone.f0_hz for tone in first.tones] == pytest.approx([189, 246, 195, 253], rel=0.04)
    assert first.probabilities["LHLH"] == pytest.approx(first.confidence, abs=1e-4)
    assert call(result.textgrid, "Get label of interval", DG_PATTERN, 2) == "LHLH"


@pytest.mark.parametrize(
    ("options", "arguments"),
    [
        ({}, []),
        ({"pitch": "praat", "ignore_text": True, "ap_tier": 1}, ["--pitch=praat", "--ignore-text", "--ap-tier=1"]),
    ],
)
def test_its_textgrid_is_the_command_lines(sound, textgrid, corpus, options, arguments):
    path = corpus / "woman/family.TextGrid"
    from_paths = annotate(str(path.with_suffix(".wav")), path, **options)
    assert main(["annotate", str(path), *arguments]) == 0
    assert annotate(sound, textgrid, **options).textgrid == from_paths.textgrid == parselmouth.read(str(path))


def test_a_correction_is_kept_unless_forced(sound, textgrid):
    corrected = annotate(sound, textgrid).textgrid
    call(corrected, "Set interval text", DG_PATTERN, 2, "LLH")
    first = annotate(sound, corrected).phrases[0]
    assert (first.pattern, first.predicted, first.source) == ("LLH", "LHLH", "person")
    assert annotate(sound, corrected, force=True).phrases[0].pattern == "LHLH"


def test_the_table_holds_text_as_typed_and_keeps_its_types_in_silence(sound, textgrid):
    call(textgrid, "Set interval text", AP, call(textgrid, "Get interval at time", AP, 0.5), "=영미네는")
    table = annotate(sound, textgrid, f0_points=3).table
    assert table["text"][0] == "=영미네는"
    sound.values[:] = 0
    silent = annotate(sound, textgrid, f0_points=3)
    assert {(each.pattern, each.confidence, each.tones) for each in silent.phrases} == {("?", None, ())}
    assert silent.table.dtypes.equals(table.dtypes)
    assert silent.table[["confidence", "runner_up", "f0_3"]].isna().all(axis=None)
    assert np.isfinite(silent.embeddings).all()
    silent.plot().savefig(io.BytesIO())


@pytest.mark.parametrize(
    ("options", "error", "words"),
    [
        ({"ap_tier": "nowhere"}, DualGlobError, "Tiers here: 1 AP"),
        ({"pitch": "yin"}, DualGlobError, "pyin, praat"),
        ({"device": "gpu"}, DualGlobError, "auto, cpu"),
        ({"channel": 2}, DualGlobError, "no channel 2"),
        ({"f0_points": 2.5}, DualGlobError, "whole number"),
        ({"model": "nowhere.safetensors"}, DualGlobError, "no such model"),
        ({"aptier": "AP"}, TypeError, "aptier"),
    ],
)
def test_a_wrong_option_is_named(sound, textgrid, options, error, words):
    with pytest.raises(error, match=words):
        annotate(sound, textgrid, **options)


def test_a_wrong_input_is_named(sound, textgrid):
    with pytest.raises(DualGlobError, match=r"expected a parselmouth\.Sound"):
        annotate(textgrid, sound)
    with pytest.raises(DualGlobError, match=r"^nowhere\.wav: "):
        annotate("nowhere.wav", textgrid)
    with pytest.warns(UserWarning, match="belong together"):
        annotate(parselmouth.Sound.concatenate([sound, sound]), textgrid)


def test_a_model_is_loaded_again_only_when_its_file_changes(tmp_path):
    path = shutil.copy(SHIPPED, tmp_path / "model.safetensors")
    assert cached_model(path, "cpu") is cached_model(path, "cpu")
    path.write_text("no longer a model")
    with pytest.raises(DualGlobError, match="not a praat-dualglob model"):
        cached_model(path, "cpu")


def test_the_callers_global_state_is_left_alone(sound, textgrid, corpus, tmp_path):
    def state():
        return (
            torch.get_num_threads(),
            torch.is_grad_enabled(),
            torch.get_rng_state().tolist(),
            matplotlib.rcParams.copy(),
        )

    model = shutil.copy(SHIPPED, tmp_path / "model.safetensors")  # one that is not loaded yet
    threads = torch.get_num_threads()
    torch.set_num_threads(2)
    try:
        before = state()
        result = annotate(sound, textgrid, model=model)
        assert (len(result.embeddings), len(result.plot().axes)) == (4, 1)
        praat_dualglob.annotate_corpus(corpus / "man", embeddings=True)
        assert state() == before
    finally:
        torch.set_num_threads(threads)


def test_libraries_are_imported_only_when_needed(examples):
    script = """
import sys
import praat_dualglob
loaded = lambda *names: print(*(name for name in names if name in sys.modules), sep=",")
loaded("numpy", "parselmouth", "torch")
result = praat_dualglob.annotate(sys.argv[1] + ".wav", sys.argv[1] + ".TextGrid")
result.embeddings, praat_dualglob.annotate_corpus
loaded("torch", "pandas", "matplotlib", "sklearn")
result.plot()
loaded("pandas", "matplotlib", "matplotlib.pyplot")
"""
    printed = subprocess.check_output([sys.executable, "-c", script, examples / "woman/family"], text=True)
    assert printed.splitlines() == ["", "", "matplotlib"]


def test_every_export_is_there_and_no_other():
    assert [getattr(praat_dualglob, name).__name__ for name in praat_dualglob.__all__] == praat_dualglob.__all__
    assert not hasattr(praat_dualglob, "anotate")


def test_the_plot_shows_a_span_on_the_callers_axes(sound, textgrid):
    result = annotate(sound, textgrid)
    ax = Figure().add_subplot()
    assert result.plot(0.5, 0.9, ax=ax) is ax.figure
    assert [text.get_text() for text in ax.texts] == ["LHLH", *"영미네는", "L", "+H", "L+", "Ha"]
    times_s, f0_hz = ax.lines[0].get_data()
    assert np.interp(0.4, times_s, f0_hz) == pytest.approx(189, rel=0.03)
    with pytest.raises(DualGlobError, match="no AP there"):
        result.plot(50)
    with pytest.raises(DualGlobError, match="does not speak"):
        result.plot(speaker="Kim")


@pytest.mark.filterwarnings("error")  # matplotlib warns of each missing glyph
def test_the_plot_draws_hangul_and_takes_no_text_for_maths(sound, textgrid):
    if not any(name in font.name for font in fontManager.ttflist for name in ("Nanum", "Malgun", "Apple SD")):
        pytest.skip("no Korean font is installed")
    call(textgrid, "Set interval text", SYLLABLE, 2, r"$\영^$ 5%")
    figure = annotate(sound, textgrid).plot()
    assert r"$\영^$ 5%" in [text.get_text() for text in figure.axes[0].texts]
    assert figure._repr_png_().startswith(b"\x89PNG")
