import base64
import html
import io
import json
import re
import shutil
import wave

import numpy as np
import parselmouth
import pytest

from praat_dualglob import annotate_corpus
from praat_dualglob.cli import main
from praat_dualglob.model.files import SHIPPED
from praat_dualglob.report.writing import write_report
from tests.report.corpora import edit, rename_tiers


def data_of(source):
    return json.loads(re.search('<script id="data".*?>(.*)', source)[1])


def words(source, column):
    data = data_of(source)
    return [data["words"][number] for number in data["worded"][column]]


def methods_of(source):
    return html.unescape(re.sub("</?mark>", "", re.search('id="methods-text">(.*?)</blockquote>', source)[1]))


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def test_it_changes_no_input_and_a_second_run_gives_the_same_page(report, corpus):
    before = contents(corpus)
    assert report(corpus) == report(corpus)
    assert contents(corpus) == before


def test_a_clip_is_the_sound_of_its_ap(report, corpus):
    source = report(corpus)
    data = data_of(source)
    for ap, file in enumerate(words(source, "file")):
        with wave.open(io.BytesIO(base64.b64decode(data["clips"][str(ap)]))) as clip:
            heard = np.frombuffer(clip.readframes(-1), np.int16)
        sound = parselmouth.Sound(str((corpus / file).with_suffix(".wav"))).resample(16_000)
        first = round(data["start"][ap] * 16_000)
        assert np.corrcoef(heard, sound.values[0, first : first + len(heard)])[0, 1] > 0.9


def test_no_audio_leaves_the_sound_out_and_the_contours_in(report, corpus):
    source = report(corpus, "--no-audio")
    assert data_of(source)["clips"] == {}
    assert "UklGR" not in source  # how a WAV file starts in base64
    assert "Mean contours: LHLH" in source


def test_an_out_folder_finds_its_sounds_by_the_record_or_by_audio(raw, tmp_path):
    out, page = tmp_path / "out", tmp_path / "page.html"
    annotate_corpus(raw, out=out)
    assert (write_report([out], page).clips, write_report([out / "man"], page).clips) == (27, 10)
    moved = raw.rename(tmp_path / "moved")
    assert write_report([out], page).clips == 0
    assert main(["report", str(out), "--audio", str(moved), "--out", str(page)]) == 0
    assert len(data_of(page.read_text("utf-8"))["clips"]) == 27


def test_the_recorded_tiers_and_speakers_are_used(report, raw, table):
    for path in raw.rglob("*.TextGrid"):
        rename_tiers(path, {"AP": "mine"})
    annotate_corpus(raw, ap_tier="mine", speaker="prefix:2")
    source = report(raw)
    assert words(source, "text") == list(table["text"])
    assert set(words(source, "speaker")) == {"co", "sc", "fa", "qu", "su", "we"}
    (raw / "praat-dualglob.json").unlink()
    assert words(report(raw), "text") == list(table["text"])  # by each grid's stamp
    for path in raw.rglob("*.TextGrid"):
        path.write_bytes(re.sub(rb" dg-settings:{[^}]*}", b"", path.read_bytes()))
    assert "AP text not found" in report(raw)


def test_a_table_of_speakers_is_used_or_if_it_has_gone_asked_for(report, raw, tmp_path, capsys):
    (speakers := tmp_path / "people.csv").write_text("speaker,file\nKim,family\n")
    annotate_corpus(raw, speakers=speakers)
    assert "Kim" in words(report(raw), "speaker")
    speakers = speakers.rename(tmp_path / "moved.csv")
    assert "with a problem" not in report(raw)
    assert "people.csv" in capsys.readouterr().err
    source = report(raw, "--speakers", speakers)
    assert "people.csv" not in source
    assert "Kim" in words(source, "speaker")


def test_a_bad_file_costs_only_itself_and_shows_no_path(report, corpus, examples, tmp_path, capsys):
    (corpus / "man/coffee.TextGrid").write_text("nonsense")
    (corpus / "woman/family.wav").write_text("nonsense")
    shutil.copy(examples / "man/school.TextGrid", corpus / "man")
    source = report(corpus, "--reference-tier", "pattern", status=1)
    assert (len(data_of(source)["start"]), len(data_of(source)["clips"])) == (17, 13)
    printed = capsys.readouterr().err
    for name in ("man/coffee.TextGrid", "man/school.TextGrid", "woman/family.TextGrid"):
        assert f"<li>{name}</li>" in source
        assert printed.count(name) == 1
    assert tmp_path.name not in source


@pytest.mark.parametrize(
    ("homes", "shown"),
    [
        (["private/alice/read", "disk/talks"], {"read", "talks"}),
        (["private/alice/s1/read", "disk/s2/read"], {"s1/read", "s2/read"}),
    ],
)
def test_inputs_far_apart_do_not_show_where_they_lie(report, corpus, tmp_path, homes, shown):
    folders = [shutil.copytree(corpus / "man", tmp_path / home) for home in homes]
    edit(folders[0] / "coffee.TextGrid", "pattern", 0.5, "unreadable")
    (folders[0] / "school.wav").unlink()
    source = report(*folders, "--reference-tier", "pattern", "--no-audio")
    assert set(words(source, "speaker")) == shown
    assert not re.search("private/|alice/|disk/", source)


@pytest.mark.parametrize(
    "name", ["man/coffee.TextGrid", "man/coffee.wav", "man", "aps.csv", "own.html", "own.html/a.html"]
)
def test_only_an_earlier_report_is_replaced(corpus, name, capsys):
    (corpus / "own.html").write_text("<p>My own page</p>")
    before = contents(corpus)
    assert main(["report", str(corpus), "--out", str(corpus / name)]) == 2
    assert "--out" in capsys.readouterr().err
    assert contents(corpus) == before


def test_with_nothing_to_show_no_page_is_written(raw, corpus, tmp_path, capsys):
    page = tmp_path / "page.html"
    assert main(["report", str(raw), "--out", str(page)]) == 2
    assert "Run annotate" in capsys.readouterr().err
    assert main(["report", str(corpus), "--out", str(page), "--reference-tier", "nowhere"]) == 2
    assert 'no tier "nowhere"' in capsys.readouterr().err
    assert not page.exists()


def test_the_methods_follow_the_recorded_settings(report, raw, corpus, tmp_path):
    text = methods_of(report(corpus))
    for claim in ("27 accentual phrases", "6 recordings", "simulated F0 contours", "pYIN", "within each", "a prior"):
        assert claim in text
    assert "[" not in text and "agreed with" not in text
    assert "SELVAS AI and KAIST (CC BY-NC-SA 4.0, for research only), whose labels were made by a language" in text
    annotate_corpus(raw, model="simulated")
    assert "contours alone" in (free := methods_of(report(raw))) and "KAIST" not in free
    model = shutil.copy(SHIPPED, tmp_path / "mine.safetensors")
    annotate_corpus(raw, model=model, pitch="praat", ignore_text=True, speaker="folder")
    source = report(raw)
    for claim in ("mine.safetensors", "[describe its data]", "autocorrelation", "all of their", "was not used"):
        assert claim in methods_of(source)
    assert "simulated" not in source and "Mauch" not in source and tmp_path.name not in source


def test_a_record_of_the_first_release_is_described_by_its_own_tracker(report, corpus):
    assert "follows glides" in methods_of(report(corpus))
    path = corpus / "praat-dualglob.json"
    record = json.loads(path.read_bytes())
    del record["runs"][0]["pitch"]["follows_glides"]
    path.write_text(json.dumps(record))
    assert "tracked with pYIN (Mauch and Dixon 2014) between" in methods_of(report(corpus))


def test_mixed_settings_are_all_stated(report, corpus):
    annotate_corpus(corpus / "man", pitch="praat")
    source = report(corpus)
    assert "pYIN" in methods_of(source) and "autocorrelation" in methods_of(source)
    assert "2 different settings" in source


@pytest.mark.parametrize("record", [None, "{", '{"runs": [1, {"model": []}]}', ("80", '"80"'), ("pyin", "other")])
def test_a_missing_or_damaged_record_leaves_a_gap_to_fill(report, corpus, record):
    path = corpus / "praat-dualglob.json"
    if record is None:
        path.unlink()
    elif isinstance(record, str):
        path.write_text(record)
    else:
        path.write_text(re.sub(rf"\b{record[0]}\b", record[1], path.read_text()))
    text = methods_of(report(corpus, "--no-audio"))
    assert "[For 6 recordings, state the model" in text
    assert "simulated" not in text


def test_reviewed_labels_give_the_methods_no_accuracy(report, corpus):
    edit(corpus / "woman/family.TextGrid", "dg-pattern", 0.5, "HLL")
    assert "agreed with" in methods_of(report(corpus, "--reference-tier", "pattern"))
    source = report(corpus, "--reference-tier", "dg-pattern")
    assert "agreed with" not in methods_of(source)
    assert "no random sample" in source


def test_a_question_rise_does_not_shift_the_rest_of_its_sentence(report, examples, tmp_path):
    for path in (examples.parent / "practice").glob("*/*"):  # In one folder, only the names say who speaks.
        (tmp_path / "study").mkdir(exist_ok=True)
        shutil.copy(path, tmp_path / "study" / f"{path.parent.name}_{path.name}")
    annotate_corpus(tmp_path / "study")
    source = report(tmp_path / "study", "--name-fields", "speaker_item_condition", "--no-audio")
    figure = source.split("Mean contours: IP-medial APs by condition")[1].split("</svg>")[0]
    lines = re.findall(r'<polyline transform="[^"]*" points="([^"]*)"', figure)
    question, statement = ([float(point.split(",")[1]) for point in line.split()] for line in lines)
    assert question == pytest.approx(statement, abs=3)  # of 100, which is some 16 semitones
