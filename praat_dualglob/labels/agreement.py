"""An AP's label and its tone points say the same. Where a person has changed only one of them, the other follows."""

from collections.abc import Callable, Sequence
from dataclasses import replace

from praat_dualglob.ktobi.flags import CONTRADICTION, MISPLACED, NO_RECORD
from praat_dualglob.ktobi.patterns import SYMBOLS, TURN, UNSURE_BOUNDARY, ending_for, is_boundary_tone
from praat_dualglob.ktobi.spellings import UNCERTAIN, Spelling, read_label
from praat_dualglob.labels.reading import LABEL, POINTS, Entry, State, read_entries
from praat_dualglob.textgrid.tiers import Item, Tier, counterpart
from praat_dualglob.utterance import AP, Label, Tone

Placer = Callable[[Entry, str, str], Sequence[Tone] | None]  # an entry's tones for a pattern and an ending, if known


def agreed(entry: Entry, place: Placer | None = None) -> tuple[Entry, str]:
    """The entry with one side following the other, or flagged; and what to tell the person, if anything."""
    if not entry.is_checked or not entry.record or entry.joined or entry.moved or MISPLACED & set(entry.flags):
        return entry, ""
    typed, drawn = read_label(entry.label), _drawn(entry)
    ending = entry.boundary_tone.removesuffix("?") if entry.boundary_tone != UNSURE_BOUNDARY else None
    is_other_ending = None not in (typed.ending, ending) and typed.ending != ending
    if not typed.pattern or not drawn or (drawn.pattern == typed.pattern and not is_other_ending):
        return _flagged(entry, is_contradicted=False), ""
    where = f"at {entry.start_s:.3f} s"
    if entry.edited == LABEL:
        new_ending = ending_for(typed.pattern, entry.boundary_tone) if typed.ending is None else typed.ending
        if ending_for(typed.pattern, new_ending) == new_ending:
            new = with_pattern(entry, typed.pattern, new_ending, place)
            names = " ".join(point.text for point in new.points)
            return new, f"{where}, the tone points now follow your label {entry.label}: {names}."
    if entry.edited == POINTS and drawn.pattern:
        new = _flagged(replace(entry, label=drawn.pattern), is_contradicted=False)
        return new, f"{where}, the label now follows your tone points: {drawn.pattern}, not {entry.label}."
    names = " ".join(point.text for point in entry.points)
    told = f"{where}, the label {entry.label} and the points {names} disagree. Both are kept; change one."
    return _flagged(entry, is_contradicted=True), told


def with_pattern(entry: Entry, pattern: str, ending: str, place: Placer | None) -> Entry:
    """With the points of this pattern. Without pitch to place them by, only those that it shares with the old stay."""
    tones = place(entry, pattern, ending) if place else None
    if tones is None:
        *symbols, last = SYMBOLS[pattern]
        points = [point for point in entry.points[:-1] if point.text in symbols]
        points += [point._replace(text=ending or last) for point in entry.points[-1:]]
    else:
        points = [Item(t.time_s, t.time_s, t.symbol) for t in tones if entry.start_s < t.time_s < entry.end_s]
    return _flagged(replace(entry, points=tuple(points)), is_contradicted=False)


def _drawn(entry: Entry) -> Spelling | None:
    """What the points say, marks of doubt apart. None where they leave it open."""
    symbols = [point.text for point in entry.points if point.text.strip() not in ("", TURN)]
    if symbols[-1:] == [UNSURE_BOUNDARY]:
        symbols[-1] = f"{(read_label(entry.label).pattern or 'L')[-1]}a"
    spelling = read_label(" ".join(symbol.removesuffix("?") or "?" for symbol in symbols))
    if len(symbols) == 1 and is_boundary_tone(symbols[0]) and spelling.ending:  # which stands for a lone H or L
        return replace(spelling, pattern="H" if "H" in spelling.ending else "L")
    return spelling if symbols and spelling.problem != UNCERTAIN else None


def _flagged(entry: Entry, *, is_contradicted: bool) -> Entry:
    if not entry.record or (CONTRADICTION in entry.flags) == is_contradicted:
        return entry
    flags = [flag for flag in entry.flags if flag != CONTRADICTION] + [CONTRADICTION] * is_contradicted
    return replace(entry, record=replace(entry.record, flags=tuple(flags)))


def agreed_entries(tiers: Sequence[Tier], prefix: str) -> list[Entry]:
    """As `read_entries`, for a reader that changes nothing and has no pitch."""
    return [agreed(entry)[0] for entry in read_entries(tiers, prefix)]


def read_aps(tiers: Sequence[Tier], prefix: str, units: Sequence[AP] = ()) -> list[AP]:
    """One speaker's annotated APs as they stand, each with the text and syllables of the one of `units` under it."""
    aps = []
    for entry in agreed_entries(tiers, prefix):
        if entry.label or entry.record:
            index = counterpart(entry, units)
            text, syllables = ("", ()) if index is None else (units[index].text, units[index].syllables)
            aps.append(as_it_stands(AP(entry.start_s, entry.end_s, text, syllables, prediction=entry.record), entry))
    return aps


def as_it_stands(ap: AP, entry: Entry) -> AP:
    """A predicted AP with its entry's flags and points, and with the label if that is a person's."""
    known = {(tone.time_s, tone.symbol): tone for tone in ap.tones}
    tones = tuple(known.get((time_s, symbol)) or Tone(time_s, symbol) for time_s, _, symbol in entry.points)
    if entry.state is State.UNTOUCHED:
        return replace(ap, flags=entry.flags, tones=tones)
    ending = entry.boundary_tone if entry.points else None
    if ending is None and ap.prediction and entry.label == ap.predicted:  # dg-tones was removed
        ending = ap.prediction.boundary_tone
    return replace(
        ap,
        ip_final=ap.ip_final if ending is None else bool(ending),
        flags=(*entry.flags, NO_RECORD) if entry.state is State.UNRECORDED else entry.flags,
        label=Label(read_label(entry.label).pattern or entry.label, ending),
        tones=tones,
    )
