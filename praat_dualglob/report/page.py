"""The HTML page. Summaries are written into it; the list of APs is data, which its script shows a few at a time."""

import itertools
import json
from base64 import b64encode
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from hashlib import sha256
from importlib.resources import files
from math import ceil
from pathlib import Path

from jinja2 import Environment, StrictUndefined
from markupsafe import Markup
from rich.table import Table

from praat_dualglob import __version__
from praat_dualglob.corpus.discovery import Recording
from praat_dualglob.errors import Problem
from praat_dualglob.evaluation.display import summary
from praat_dualglob.evaluation.results import Evaluation
from praat_dualglob.ktobi.flags import MEANINGS
from praat_dualglob.ktobi.patterns import SYMBOLS
from praat_dualglob.report import summaries
from praat_dualglob.report.methods import Methods
from praat_dualglob.report.reading import Row
from praat_dualglob.wording import count

GENERATOR = "praat-dualglob report"


@dataclass(frozen=True)
class Scoreboard:
    """A table's first row holds its headings. `matrix` counts the predicted patterns for each of the reference's."""

    title: str
    tables: list[list[tuple[str, ...]]]
    notes: list[str]
    warnings: tuple[str, ...]
    matrix: dict[str, Counter[str]]
    labels: list[str]


def scoreboard(evaluation: Evaluation, shorten: Callable[[str], str]) -> Scoreboard:
    scores = evaluation.scores
    title, *parts = summary(
        replace(
            evaluation,
            scores=replace(scores, per_speaker={shorten(name): each for name, each in scores.per_speaker.items()}),
            other_spans=tuple(replace(each, file=shorten(each.file)) for each in evaluation.other_spans),
            unreadable=tuple(replace(each, file=shorten(each.file)) for each in evaluation.unreadable),
        )
    )
    tables = [
        list(zip(*([str(column.header), *map(str, column.cells)] for column in part.columns), strict=True))
        for part in parts
        if isinstance(part, Table)
    ]
    notes = [str(part).strip() for part in parts if not isinstance(part, Table)]
    matrix: dict[str, Counter[str]] = {each.label: Counter() for each in scores.per_class if each.reference}
    for cell in scores.confusions:
        matrix[cell.reference][cell.predicted] = cell.count
    labels = sorted((each.label for each in scores.per_class), key=lambda label: not label.isalpha())
    return Scoreboard(str(title), tables, notes, evaluation.warnings, matrix, labels)


def shortener(paths: Sequence[Path], recordings: Sequence[Recording]) -> Callable[[str], str]:
    """Names run from the folder that all inputs share, which for inputs far apart is the root of the disk.

    The function returned cuts a name down to the input's own folder, and as few above it as keep the inputs apart.
    """
    folders = {(path if path.is_dir() else path.parent).resolve() for path in map(Path.expanduser, paths)}
    homes = set()
    for grid_folder, name in {each.grid_path.parent: each.name for each in recordings}.items():
        parts = tuple(name.split("/")[:-1])
        lineage = [grid_folder, *grid_folder.parents][: len(parts) + 1]
        below = max((depth for depth, each in enumerate(lineage) if each.resolve() in folders), default=0)
        homes.add(parts[: len(parts) - below])
    kept = next(size for size in itertools.count(1) if len({home[-size:] for home in homes}) == len(homes))
    cuts = {"/".join(home) + "/": len("/".join(home[:-kept])) + 1 for home in homes if len(home) > kept}

    def shorten(name: str) -> str:
        return name[next((cut for home, cut in cuts.items() if f"{name}/".startswith(home)), 0) :]

    return shorten


def title_of(paths: Sequence[Path]) -> str:
    names = list(dict.fromkeys(path.expanduser().resolve().name for path in paths))
    return ", ".join(names[:3]) + (f" and {len(names) - 3:,} more" if len(names) > 3 else "")


@dataclass(frozen=True)
class Page:
    """`audible` counts the rows whose sound was read, and `clips` holds base64 WAV files by row number."""

    title: str
    rows: Sequence[Row]
    audible: int
    clips: dict[int, str]
    problems: Sequence[Problem]
    notes: Sequence[Problem]
    methods: Methods
    scores: Scoreboard | None
    shorten: Callable[[str], str]
    variables: Sequence[str]  # the names of each row's


def render(page: Page) -> bytes:
    template, style, *scripts = (
        files(__package__).joinpath(name).read_text("utf-8")
        for name in ("page.html", "page.css", "page.js", "saving.js")
    )
    script = "\n".join(scripts)
    speakers = {name: page.shorten(name) for name in {row.speaker for row in page.rows}}
    rows = [
        row if speakers[row.speaker] == row.speaker else replace(row, speaker=speakers[row.speaker])
        for row in page.rows
    ]
    contours = summaries.mean_contours(rows)
    variables = {f"v{at}": partial(_variable, at) for at in range(len(page.variables))}
    compared = (
        summaries.comparison(rows, name, *each) for name, each in zip(page.variables, variables.items(), strict=True)
    )
    comparisons = list(filter(None, compared))
    panels = [*contours.values(), *(lines for each in comparisons for lines in each.contours.values())]
    heights_st = (st for each in panels for line in each.values() for st in (*line.low_st, *line.high_st))
    environment = Environment(autoescape=True, undefined=StrictUndefined, trim_blocks=True, lstrip_blocks=True)
    environment.filters.update(counted=count, number="{:,}".format, percent="{:.1%}".format, polyline=_polyline)
    text = environment.from_string(template).render(
        page=page,
        generator=f"{GENERATOR} {__version__}",
        files=len({row.recording.name for row in rows}),
        speakers=len(speakers),
        by_person=sum(bool(row.ap.label) for row in rows),
        flagged=sum(bool(row.ap.flags) for row in rows),
        patterns=summaries.pattern_counts(rows),
        paper=summaries.PAPER_COUNTS,
        symbols=SYMBOLS,
        breakdowns=summaries.breakdowns(rows),
        boundaries=summaries.boundary_counts(rows),
        confidence=summaries.confidence_counts(rows),
        contours=contours,
        comparisons=comparisons,
        reach_st=2 * ceil(max(map(abs, heights_st), default=0) / 2 + 0.01),
        flags=Counter(flag for row in rows for flag in row.ap.flags),
        meanings=MEANINGS,
        flagged_files=summaries.flagged_files(rows),
        left_out=_by_cause(page.problems, page.shorten),
        lacking=_by_cause(page.notes, page.shorten),
        data=_data(rows, page, {each.patterns.column: variables[each.patterns.column] for each in comparisons}),
        style=Markup(style),
        script=Markup(script),
        script_digest=b64encode(sha256(script.encode()).digest()).decode(),
    )
    return text.encode(errors="replace")  # for a file name that is not valid Unicode


def _variable(at: int, row: Row) -> str:
    return row.variables[at]


def _by_cause(problems: Iterable[Problem], shorten: Callable[[str], str]) -> dict[str, list[str]]:
    """The messages stay out of the page, since they may hold paths."""
    names = defaultdict(list)
    for problem in problems:
        names[problem.cause].append(shorten(problem.name))
    return names


def _polyline(heights_st: Sequence[float], reach_st: float, *, back: bool = False) -> str:
    """Points in a square of 100, whose height runs from `reach_st` above the median to as far below."""
    points = [f"{100 * n / (len(heights_st) - 1):g},{50 - 50 * st / reach_st:.1f}" for n, st in enumerate(heights_st)]
    return " ".join(reversed(points) if back else points)


def _data(rows: Sequence[Row], page: Page, variables: Mapping[str, Callable[[Row], str]]) -> Markup:
    """JSON for page.js. Words that recur are numbers into `words`."""
    words: dict[str, int] = {}
    names = {name: page.shorten(name) for name in {row.recording.name for row in rows}}

    def numbered(texts: Iterable[str]) -> list[int]:
        return [words.setdefault(text, len(words)) for text in texts]

    columns = {
        "file": numbered(names[row.recording.name] for row in rows),
        "speaker": numbered(row.speaker for row in rows),
        "text": numbered(row.ap.text for row in rows),
        "pattern": numbered(row.ap.pattern for row in rows),
        "boundary": numbered(row.ap.boundary_tone for row in rows),
        "predicted": numbered(row.ap.predicted for row in rows),
        "runnerUp": numbered(row.ap.prediction.runner_up if row.ap.prediction else "" for row in rows),
        "reason": numbered(row.ap.prediction.reason if row.ap.prediction else "" for row in rows),
        "source": numbered("person" if row.ap.label else "model" for row in rows),
        "flags": numbered(" ".join(row.ap.flags) for row in rows),
        "kind": numbered(map(summaries.kind_of, rows)),
        "length": numbered(map(summaries.length_of, rows)),
        "onset": numbered(map(summaries.onset_of, rows)),
        "place": numbered(map(summaries.place_of, rows)),
        "bin": numbered(map(summaries.bin_of, rows)),
        **({"reference": numbered(row.reference for row in rows)} if page.scores else {}),
        **{column: numbered(map(value_of, rows)) for column, value_of in variables.items()},
    }
    data = {
        "titles": {column: page.variables[int(column[1:])] for column in variables},
        "meanings": MEANINGS,
        "worded": columns,
        "words": list(words),
        "start": [round(row.ap.start_s, 3) for row in rows],
        "lengthMs": [round(1000 * (row.ap.end_s - row.ap.start_s)) for row in rows],
        "syllables": [len(row.ap.syllables) for row in rows],
        "confidence": [row.ap.confidence for row in rows],
        "undrawn": [at for at, row in enumerate(rows) if row.shape_st is None],
        "clips": page.clips,
    }
    head = json.dumps(data, ensure_ascii=False, separators=(",", ":"))
    # Without "<", nothing can end the script element that holds this.
    return Markup("\n".join([head, *(row.drawing for row in rows)]).replace("<", "\\u003c"))
