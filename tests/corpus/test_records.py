import pytest

from praat_dualglob.labels.reading import State, annotated_prefixes, read_entries
from praat_dualglob.labels.record import Record, content_digest, parse_records, span_digest, tier_digest
from praat_dualglob.textgrid.tiers import Item, Tier

POINTS = (Item(0.25, 0.25, "L"), Item(0.9, 0.9, "H%"))
# As the first release wrote it. Every later one must read this as untouched.
STORED = "LH 0.93 LLH 0.04 H% [halving trained-on] #dfce40120c"


def tiers(label="LH", record=STORED, points=POINTS, prefix=""):
    return [
        Tier(prefix + "dg-pattern", (Item(0.2, 1.0, label),) if label else ()),
        Tier(prefix + "dg-tones", points, is_points=True),
        Tier(prefix + "dg-confidence", (Item(0.2, 1.0, record),) if record else ()),
    ]


def test_a_stored_record_is_read_in_full():
    (entry,) = read_entries(tiers())
    assert (entry.state, entry.moved, entry.points, entry.boundary_tone) == (State.UNTOUCHED, False, POINTS, "H%")
    digests = span_digest(0.2, 1.0), content_digest("LH", POINTS)
    assert entry.record == Record("LH", 0.93, "LLH", 0.04, "H%", "", ("halving", "trained-on"), "", *digests)
    assert str(entry.record) == STORED


def test_a_stored_stamp_still_matches():
    assert tier_digest([Item(0.2, 1.0, "나무")]) == "a4462585"


def test_an_unknown_pattern_has_a_reason_and_no_confidence():
    (record,), note = parse_records("? (too little pitch) [short-file] #0123456789")
    assert (record.pattern, record.reason, record.confidence, note) == ("?", "too little pitch", None, "")


@pytest.mark.parametrize(
    ("changes", "state", "is_trainable"),
    [
        ({"label": "LLH"}, State.EDITED, True),
        ({"label": ""}, State.EDITED, False),
        ({"points": (POINTS[0], Item(0.901, 0.901, "H%"))}, State.EDITED, True),
        ({"points": (POINTS[0], Item(0.9, 0.9, "LH%"))}, State.EDITED, True),
        ({"points": (POINTS[0], Item(0.9000001, 0.9000001, "H%"))}, State.UNTOUCHED, False),
        ({"record": ""}, State.UNRECORDED, False),
        ({"record": STORED + " Checked"}, State.CHECKED, True),
        ({"record": STORED + " not checked"}, State.UNTOUCHED, False),
        ({"record": STORED.replace(" #", " kept #")}, State.UNRECORDED, False),
        ({"record": STORED.replace("] #", " ap-split] checked #")}, State.CHECKED, False),
    ],
)
def test_a_persons_work_is_told_from_the_tiers(changes, state, is_trainable):
    (entry,) = read_entries(tiers(**changes))
    assert (entry.state, entry.is_trainable) == (state, is_trainable)


def test_the_models_answer_outlives_a_correction():
    (entry,) = read_entries(tiers("LL", points=(POINTS[0], Item(0.9, 0.9, "L%"))))
    assert (entry.label, entry.boundary_tone, entry.record.pattern, entry.record.boundary_tone) == (
        "LL",
        "L%",
        "LH",
        "H%",
    )


def test_each_speaker_is_read_apart():
    both = tiers(prefix="민지 - ") + tiers("HH", prefix="B - ") + [Tier("old-dg-pattern", ())]
    assert annotated_prefixes(both) == ["민지 - ", "B - "]
    assert [entry.label for entry in read_entries(both, "B - ")] == ["HH"]
    assert read_entries(both) == []
