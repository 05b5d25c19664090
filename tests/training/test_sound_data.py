"""TextGrids and clips."""

import shutil
from dataclasses import replace

import numpy as np
import parselmouth
import pytest

from praat_dualglob.cli import main
from praat_dualglob.errors import UsageError
from praat_dualglob.ktobi.patterns import ENDINGS, PATTERNS
from praat_dualglob.model.recipe import DEFAULT, PAPER
from praat_dualglob.settings import Settings
from praat_dualglob.textgrid.grid import read_grid
from praat_dualglob.textgrid.tiers import Item, Tier
from praat_dualglob.training.data.kinds import read_data
from praat_dualglob.training.data.textgrids import COPIED, UNCHECKED


@pytest.fixture(autouse=True)
def own_cache(tmp_path, monkeypatch):
    monkeypatch.setenv("PRAAT_DUALGLOB_CACHE", str(tmp_path / "cache"))


@pytest.fixture
def corpus(examples, tmp_path):
    return shutil.copytree(examples, tmp_path / "corpus")


@pytest.fixture(scope="module")
def annotated_once(examples, tmp_path_factory):
    folder = tmp_path_factory.mktemp("annotated") / "corpus"
    for name in "ab":
        shutil.copytree(examples, folder / name)
    assert main(["annotate", str(folder), "--quiet"]) == 0
    return folder


@pytest.fixture
def annotated(annotated_once, tmp_path):
    return shutil.copytree(annotated_once, tmp_path / "annotated")


def grids(folder):
    return sorted(path for path in folder.rglob("*.TextGrid") if ".dualglob-backups" not in path.parts)


def tier(path, name):
    return next(each for each in read_grid(path).tiers if each.name == name)


def put(path, new, *, remove=()):
    grid = read_grid(path)
    path.write_bytes(grid.with_tiers(new, remove=[t.number for t in grid.tiers if t.name in remove]).to_bytes())


def correct_first(path, name):
    """Returns the new label."""
    old = tier(path, name)
    label = "HL" if old.items[0].text != "HL" else "LL"
    put(path, [replace(old, items=(old.items[0]._replace(text=label), *old.items[1:]))], remove=[name])
    return label


def labels(data, recipe=DEFAULT):
    return [PATTERNS[each] for each in data.examples(recipe).patterns]


def texts(folder, name):
    return [item.text for path in grids(folder) for item in tier(path, name).items]


def glide(path, start_hz, end_hz, *, seconds=0.4, silence_s=0.0):
    phase = 2 * np.pi * np.cumsum(np.linspace(start_hz, end_hz, round(16000 * seconds))) / 16000
    wave = np.pad(0.2 * sum(np.sin(n * phase) / n for n in range(1, 6)), round(16000 * silence_s))
    path.parent.mkdir(parents=True, exist_ok=True)
    parselmouth.Sound(wave, 16000).save(str(path), "WAV")
    return path


def test_one_read_gives_each_recipe_the_same_aps(corpus):
    data = read_data(corpus, label_tier="pattern")
    assert labels(data, DEFAULT) == labels(data, PAPER) == texts(corpus, "pattern")
    examples = data.examples(PAPER)
    assert [ENDINGS[each] or "-" for each in examples.endings] == texts(corpus, "boundary")
    assert set(examples.speakers) == {"man", "woman"}
    assert not data.selected


def test_a_bad_file_costs_only_itself(corpus):
    first, second, *rest = grids(corpus)
    expected = [item.text for path in rest for item in tier(path, "pattern").items]
    first.write_text("no grid")
    second.with_suffix(".wav").write_bytes(b"no sound")
    data = read_data(corpus, label_tier="pattern")
    assert labels(data, DEFAULT) == labels(data, PAPER) == expected
    assert [corpus / problem.name for problem in data.problems] == [first, second]


def test_the_label_tier_must_be_named(corpus):
    with pytest.raises(UsageError, match=r"--label-tier.*3 pattern"):
        read_data(corpus)
    with pytest.raises(UsageError, match='no tier "tones"'):
        read_data(corpus, label_tier="tones")


def test_labels_make_aps_of_words(corpus):
    expected = texts(corpus, "AP")
    for path in grids(corpus):
        put(path, [replace(tier(path, "syllable"), name="words")], remove=["AP", "syllable"])
    utterances = read_data(corpus, label_tier="pattern").utterances(DEFAULT)
    found = [ap.text for utterance in utterances for ap in utterance.aps]
    assert [text.replace(" ", "") for text in found] == [text.replace(" ", "") for text in expected]


def test_only_checked_answers_are_learned(annotated):
    with pytest.raises(UsageError, match=UNCHECKED):
        read_data(annotated, label_tier="dg-pattern")
    edited, accepted, *_ = grids(annotated)
    label = correct_first(edited, "dg-pattern")
    records = tier(accepted, "dg-confidence")
    items = (records.items[0]._replace(text=records.items[0].text + " checked"), *records.items[1:])
    put(accepted, [replace(records, items=items)], remove=["dg-confidence"])
    data = read_data(annotated, label_tier="dg-pattern")
    assert labels(data) == [label, tier(accepted, "dg-pattern").items[0].text]
    assert data.selected
    # The edited AP's points are still the model's.
    assert len(labels(read_data(annotated, label_tier="dg-tones"))) == 1


def test_labels_without_a_record_are_not_learned(annotated):
    for path in grids(annotated):
        put(path, [], remove=["dg-confidence"])
    with pytest.raises(UsageError, match="nothing shows that a person"):
        read_data(annotated, label_tier="dg-pattern")


def test_a_copy_of_our_tier_gives_only_its_corrections(annotated):
    for path in grids(annotated):
        put(path, [replace(tier(path, "dg-pattern"), name="mine")])
    label = correct_first(grids(annotated)[0], "mine")
    data = read_data(annotated, label_tier="mine")
    assert labels(data) == [label]
    assert data.skipped.counts[COPIED] == len(texts(annotated, "mine")) - 1


def test_speakers_named_by_their_tiers_get_their_sex(corpus, tmp_path):
    path = corpus / "man" / "school.TextGrid"
    old = read_grid(path).tiers
    named = [replace(each, name=f"{who} - {each.name}", number=0) for who in ("Minji", "Junho") for each in old]
    put(path, named, remove=[each.name for each in old])
    (tmp_path / "who.csv").write_text("speaker,sex\nMinji,F\nJunho,M\n")
    data = read_data(path, label_tier="pattern", settings=Settings(speakers=tmp_path / "who.csv"))
    found = data.examples(DEFAULT)
    assert set(zip(found.speakers, found.sexes, strict=True)) == {("Minji", "F"), ("Junho", "M")}


def test_copied_points_and_a_renamed_tier_show_in_one_file(annotated):
    path = grids(annotated)[0]
    put(path, [replace(tier(path, "dg-tones"), name="points")])
    path.write_text(path.read_text(encoding="utf-8").replace('"dg-pattern"', '"mine"'), encoding="utf-8")
    label = correct_first(path, "mine")
    assert labels(read_data(path, label_tier="mine")) == [label]
    with pytest.raises(UsageError, match="seems to be a copy"):
        read_data(path, label_tier="points")


def test_a_persons_own_tier_counts_where_it_agrees_with_ours(annotated):
    for path in grids(annotated):
        put(path, [Tier("mine", tuple(Item(*item) for item in tier(path, "dg-pattern").items))])
        correct_first(path, "mine")
    assert labels(read_data(annotated, label_tier="mine")) == texts(annotated, "mine")


@pytest.mark.parametrize("layout", ["{speaker}/{label}/a.wav", "{label}/{speaker}/a.wav", "{speaker}/a_{label}.wav"])
def test_clips_labelled_by_their_paths(tmp_path, layout):
    for speaker, label, f0_hz in [("ann", "LH", (180, 260)), ("ann", "HL", (260, 180)), ("bo", "HH", (140, 141))]:
        glide(tmp_path / "clips" / layout.format(speaker=speaker, label=label), *f0_hz, silence_s=0.5)
    data = read_data(tmp_path / "clips")
    examples = data.examples(PAPER)
    assert sorted(zip(examples.speakers, labels(data), strict=True)) == [("ann", "HL"), ("ann", "LH"), ("bo", "HH")]
    assert examples.contours.lengths == pytest.approx([0.4 * 22050 / 256] * 3, abs=5)  # without the silence
    rise = examples.contours.values[labels(data).index("LH"), 0]
    assert rise[5] < 0.3 < 0.7 < rise[31]


def test_clips_labelled_by_a_table(tmp_path):
    folder = tmp_path / "clips"
    for name in ("wav/ann/1.wav", "wav/bo/1.wav", "wav/bo/2.wav", "wav/bo/unlisted.wav"):
        glide(folder / name, 180, 260)
    glide(folder / "wav/bo/long.wav", 180, 260, silence_s=6)
    rows = "1;ann;LH;2\nC:\\data\\wav\\bo\\1.WAV;bo;HL;3\n2.wav;bo;l h l h;5\ngone.wav;bo;LH;2\nlong;bo;LH;2\n"
    (folder / "labels.csv").write_text("File;Speaker;Pattern;Syllables\n" + rows)
    elsewhere = shutil.copy(folder / "labels.csv", tmp_path / "cache.csv")
    for data in (read_data(folder), read_data(elsewhere, settings=Settings(audio=folder))):
        assert labels(data) == ["LH", "HL", "LHLH"]
        assert data.examples(DEFAULT).contours.syllables.tolist() == [2, 3, 5]
        assert [problem.name for problem in data.problems] == ["gone.wav", "wav/bo/long.wav"]
        assert "unlisted.wav" in data.skipped.lines()[0]


def test_a_clips_number_may_have_lost_its_zeros(tmp_path):
    for name in ("007.wav", "08.wav", "8.wav"):
        glide(tmp_path / "clips" / name, 180, 260)
    (tmp_path / "clips" / "labels.csv").write_text("file,label\n7,LH\n8,HL\n")
    assert [each.aps[0].pattern for each in read_data(tmp_path / "clips").utterances(DEFAULT)] == ["LH", "HL"]
