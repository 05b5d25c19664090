"""The page in a real browser."""

import json
import re
import sys
from xml.etree import ElementTree

import parselmouth
import pytest
from playwright.sync_api import expect

from praat_dualglob import annotate_corpus
from praat_dualglob.cli import main
from praat_dualglob.ktobi.flags import MEANINGS
from praat_dualglob.textgrid.speech import said
from tests.report.corpora import edit, rename_tiers


def cells(page, table):
    """The rows of a table, by their first cell."""
    rows = page.locator(f"{table} tbody tr").evaluate_all("rows => rows.map(r => [...r.cells].map(c => c.textContent))")
    return {first: rest for first, *rest in rows}


def column(page, name):
    return page.locator(f"#list td.{name}").all_text_contents()


def test_the_summaries_count_what_the_table_holds(opened, corpus, table):
    page = opened(corpus)
    distribution = cells(page, "#distribution")
    counts = {pattern: int(row[1]) for pattern, row in distribution.items() if row[1] != "0"}
    assert counts == table["pattern"].value_counts().to_dict()
    assert (distribution["LHLH"][3], distribution["LL"][3]) == ("26.8%", "0.1%")  # 2,705 and 8 of the paper's 10,093
    assert {name: row[0] for name, row in cells(page, "#by-speaker").items()} == {"man": "10", "woman": "17"}
    assert {name: row[0] for name, row in cells(page, "#by-syllable").items()} == {"2": "6", "3": "10", "4": "11"}
    onsets = {name.split()[0]: int(row[0]) for name, row in cells(page, "#by-onset").items()}
    assert onsets == table["onset"].value_counts().to_dict()
    tones = {tone: int(row[0]) for tone, row in cells(page, "#boundary-tones").items() if row[0] != "0"}
    assert tones == table["boundary_tone"].value_counts().to_dict()
    assert sum(int(row[0]) for row in cells(page, "#confidences").values()) == 27
    assert page.locator("#contours figure").count() == len(counts)


def test_the_list_sorts_filters_and_turns_pages(opened, corpus, table):
    page = opened(corpus)
    assert column(page, "confidence") == sorted(column(page, "confidence"))
    page.click("#list th.text")
    first_page = column(page, "text")
    page.click("#next")
    assert first_page + column(page, "text") == sorted(table["text"])
    page.click("#list th.text")
    assert column(page, "text")[0] == max(table["text"])
    page.select_option("[name=speaker]", "man")
    page.select_option("[name=pattern]", "LHH")
    assert sorted(column(page, "text")) == sorted(table.query("speaker == 'man' and pattern == 'LHH'")["text"])
    page.fill("[name=search]", "영미")
    assert page.text_content("#count") == "No AP matches."
    page.click("[type=reset]")
    expect(page.locator("#count")).to_have_text("1–20 of 27")


def test_choosing_an_ap_draws_and_plays_it(opened, corpus):
    page = opened(corpus)
    page.fill("[name=search]", "영미네는")
    page.click("#list tbody tr")
    assert page.locator("#ap-plot .syllable").all_text_contents() == list("영미네는")
    assert page.locator("#ap-plot .tone").all_text_contents() == ["L", "+H", "L+", "Ha"]
    # Read off the plot's own axis, the tones lie where the example's melody was put.
    ticks = page.locator("#ap-plot line.grid").evaluate_all(
        "all => all.map(e => [+e.getAttribute('y1'), +e.nextSibling.textContent])"
    )
    (y0, hz0), (y1, hz1) = ticks[0], ticks[-1]
    heights = page.locator("#ap-plot circle").evaluate_all("all => all.map(e => +e.getAttribute('cy'))")
    shown_hz = [hz0 * (hz1 / hz0) ** ((y - y0) / (y1 - y0)) for y in heights]
    assert shown_hz == pytest.approx([215 * 2 ** ((st + 0.8) / 12) for st in (-3, 1.5, -2.5, 2)], rel=0.04)
    page.evaluate("new Promise(done => player.ended ? done() : player.onended = done)")
    assert page.evaluate("player.duration") == pytest.approx(0.68, abs=0.01)


def test_the_list_works_from_the_keyboard(opened, corpus):
    page = opened(corpus)
    page.focus("#list th.file button")
    page.keyboard.press("Enter")
    for key in ["Tab"] * 8 + ["ArrowDown"]:
        page.keyboard.press(key)
    assert page.locator("#list th.file").get_attribute("aria-sort") == "ascending"
    assert page.text_content("#ap-facts dd") == "man/coffee.TextGrid"
    assert page.text_content("#ap-title").split()[0] == page.text_content(":focus .text")
    assert page.get_attribute(":focus", "data-position") == "1"
    page.keyboard.press("End")
    assert (page.text_content("#count"), page.get_attribute(":focus", "data-position")) == ("21–27 of 27", "26")


def test_corrections_show_beside_the_models_answer(opened, corpus):
    edit(corpus / "woman/family.TextGrid", "dg-pattern", 0.5, "h-l-l")
    edit(corpus / "woman/family.TextGrid", "dg-pattern", 1.2, "unsure")
    page = opened(corpus)
    assert [cells(page, "#distribution")[pattern][1] for pattern in ("HLL", "other")] == ["1", "1"]
    page.select_option("[name=source]", "person")
    assert sorted(column(page, "pattern")) == ["HLL", "unsure"]
    page.select_option("[name=pattern]", "HLL")
    assert "Model saidLHLH" in page.text_content("#ap-facts")
    assert "accepted or changed 2 APs (7.4%), and gave 2 of them" in page.text_content("#methods-text")


def test_labels_and_names_stay_text(opened, raw):
    text = "</script><!--<script>alert(1)</script><img src=x onerror=alert(2)>&amp;{{7*7}}\\u003c\u2028'\"가"
    name = "&lt;'{{7}}한글" + ("" if sys.platform == "win32" else '"><img src=x onerror=alert(3)><!--')
    for tier in ("AP", "syllable", "pattern"):
        edit(raw / "woman/family.TextGrid", tier, 0.35, text)
    (raw / "woman").rename(raw / name)
    (raw / "man/coffee.wav").rename(raw / f"man/{name}.wav")
    (raw / "man/coffee.TextGrid").rename(raw / f"man/{name}.TextGrid")
    corpus = raw.rename(raw.with_name(name))
    annotate_corpus(corpus)
    (corpus / f"man/{name}.wav").unlink()
    edit(corpus / name / "family.TextGrid", "dg-pattern", 0.35, text)
    page = opened(corpus, "--reference-tier", "pattern")
    assert page.title().endswith(name)
    assert name in cells(page, "#by-speaker")
    assert page.locator(".problem li").all_text_contents() == [f"man/{name}.TextGrid"]
    page.select_option("[name=pattern]", text)
    assert (column(page, "text"), column(page, "pattern")) == ([said(text)], [text])
    assert page.text_content("#ap-plot .syllable") == said(text)
    assert "</script><!--" in page.text_content("#scores")
    assert (page.locator("img").count(), page.locator("script").count()) == (0, 2)


def test_only_the_least_confident_have_audio_and_the_page_says_so(opened, corpus):
    page = opened(corpus, "--clips", "3")
    assert "holds audio of 3 APs" in " ".join(page.text_content("#audio-notice").split())
    audible = page.locator("#list tbody tr").evaluate_all("rows => rows.map(r => r.classList.contains('audible'))")
    assert audible == [True] * 3 + [False] * 17
    page.click("#list tbody tr:last-child")
    assert page.is_disabled("#play")
    assert page.locator("#ap-plot polyline").count()


def test_without_sounds_the_rest_is_there(opened, corpus, table, capsys):
    for sound in corpus.rglob("*.wav"):
        sound.unlink()
    page = opened(corpus)
    assert "--audio" in capsys.readouterr().err
    assert "27 of the 27 APs is missing" in page.text_content("#sound-notice")
    assert "no audio" in page.text_content("#audio-notice")
    assert cells(page, "#distribution")["LH"][1] == str(sum(table["pattern"] == "LH"))
    page.fill("[name=search]", "영미네는")
    page.click("#list tbody tr")
    assert page.text_content("#ap-plot") == "No F0영미네는0Time (ms)680L+HL+Ha"


def test_a_flag_leads_to_its_aps(opened, raw):
    edit(raw / "woman/family.TextGrid", "AP", 0.5, "평미네는")  # an aspirated onset on a low start
    flagged = annotate_corpus(raw, ignore_text=True).table.dropna(subset="flags")
    page = opened(raw)
    page.click("#flag-counts a:text-is('onset-mismatch')")
    expected = flagged[flagged["flags"].str.contains("onset-mismatch")]["text"]
    expect(page.locator("#list tbody tr")).to_have_count(len(expected))
    assert "평미네는" in column(page, "text")
    page.select_option("[name=flags]", "(any flag)")
    expect(page.locator("#list tbody tr")).to_have_count(len(flagged))
    page.click("#flagged-files a:text-is('woman/family.TextGrid')")
    expect(page.locator("#list td.file")).to_have_text(["woman/family"] * 4)


def test_a_question_mark_comes_with_its_reason(opened, raw):
    sound = parselmouth.Sound(str(raw / "woman/family.wav"))
    sound.values[:, : int(1.1 * sound.sampling_frequency)] = 0
    sound.save(str(raw / "woman/family.wav"), "WAV")
    annotate_corpus(raw / "woman")
    page = opened(raw / "woman")
    assert page.text_content("#ap-title").split() == ["영미네는", "?"]
    assert re.search(r"Model said\? \w+", page.text_content("#ap-facts"))


def test_the_scores_are_those_of_evaluate(opened, corpus, tmp_path):
    edit(corpus / "woman/family.TextGrid", "pattern", 0.5, "HLL")
    edit(corpus / "woman/family.TextGrid", "dg-pattern", 0.5, "HLL")  # which earns the model nothing
    main(["evaluate", str(corpus), "--reference-tier", "pattern", "--json", str(tmp_path / "scores.json"), "--quiet"])
    scores = json.loads((tmp_path / "scores.json").read_bytes())
    page = opened(corpus, "--reference-tier", "pattern")
    assert cells(page, "#scores .tables")["Accuracy"][0] == f"{scores['accuracy']['value']:.1%}"
    labels = page.locator("#matrix thead th").all_text_contents()[1:]
    matrix = {
        (reference, label): int(count)
        for reference, row in cells(page, "#matrix").items()
        for label, count in zip(labels, row, strict=True)
        if count and label != "APs"
    }
    assert matrix == {(cell["reference"], cell["predicted"]): cell["count"] for cell in scores["confusions"]}
    assert matrix["HLL", "LHLH"] == 1
    assert page.locator("#methods-text mark").all_text_contents() == ["[say who made them, and how]"]


def test_speakers_who_share_a_grid_keep_their_names(opened, raw):
    rename_tiers(raw / "woman/family.TextGrid", {"AP": "민지 - AP", "syllable": "민지 - syllable"})
    rename_tiers(raw / "woman/family.TextGrid", {"pattern": "준호 - AP"})
    annotate_corpus(raw / "woman/family.TextGrid")
    page = opened(raw / "woman/family.TextGrid")
    assert {name: row[0] for name, row in cells(page, "#by-speaker").items()} == {"민지": "4", "준호": "4"}


def test_every_count_opens_exactly_its_aps(opened, raw):
    for old, new in (("woman/family", "woman/1"), ("woman/weather", "woman/11")):
        edit(raw / f"{old}.TextGrid", "AP", 0.5, "평미네는")
        for suffix in (".wav", ".TextGrid"):
            (raw / old).with_suffix(suffix).rename((raw / new).with_suffix(suffix))
    edit(raw / "woman/1.TextGrid", "pattern", 0.5, "HLL")
    annotate_corpus(raw, ignore_text=True)
    page = opened(raw, "--reference-tier", "pattern", "--carry-tier", "boundary")
    counts = page.locator("td > [data-where], dd > [data-where], p > [data-where], svg [data-where]").evaluate_all(
        """links => links.map(link => {
            link.dispatchEvent(new MouseEvent("click", {bubbles: true}));
            const said = link.parentElement.title || link.textContent.replace(/.*\\(/, "");
            return [link.dataset.where, parseInt(said), +count.textContent.split(" ").pop()];
        })"""
    )
    assert len(counts) > 150 and [each for each in counts if each[1] != each[2]] == []
    page.click("#matrix td.wrong a")
    assert column(page, "reference") == ["HLL"] and "ReferenceHLL" in page.text_content("#ap-facts")
    assert MEANINGS["onset-mismatch"] in page.text_content("#ap-facts")
    page.reload()
    assert page.text_content("#aps-title") == "APs: model said LHLH, reference HLL" and len(column(page, "text")) == 1


def test_list_curve_and_count_stay_in_view_on_a_small_screen(opened, corpus):
    page = opened(corpus)
    page.set_viewport_size({"width": 1024, "height": 640})
    page.click("nav [href='#aps']")
    for position in range(1, 23):
        if position == 5:
            page.click("#play")
        page.keyboard.press("ArrowDown")
        assert page.get_attribute("[aria-selected=true]", "data-position") == str(position)
        for part in ("#ap-plot", "#count", "[aria-selected=true]"):
            expect(page.locator(part)).to_be_in_viewport(ratio=0.95)
    page.fill("[name=search]", "파래 져요")
    page.select_option("[name=place]", "final")
    assert column(page, "text") == ["파래져요"]


def test_every_figure_saves_as_an_svg_with_its_axes(opened, corpus):
    page = opened(corpus, "--carry-tier", "boundary")
    for home, axis in (
        ("#patterns", "Share of APs"),
        ("#contours", "Time (%"),
        ("#variables", "F0 (st"),
        ("#aps", "Hz"),
    ):
        with page.expect_download() as saved:
            page.locator(f"{home} .save").first.click()
        svg = ElementTree.parse(saved.value.path()).getroot()
        assert axis in "".join(svg.itertext()) and svg.tag.endswith("}svg")
        assert all(each.get("fill") == "none" for each in svg.findall(".//{*}polyline"))
    page.click("#copy")
    assert page.text_content("#copy") == "Copied"


def test_nothing_is_cut_off_in_print(opened, corpus):
    page = opened(corpus, "--reference-tier", "pattern")
    page.set_viewport_size({"width": 700, "height": 1000})  # A4 within its margins
    page.emulate_media(media="print")
    assert max(page.locator("table").evaluate_all("all => all.map(e => e.getBoundingClientRect().right)")) <= 700
