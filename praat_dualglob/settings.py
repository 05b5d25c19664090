"""Every option that changes a result, declared once. The command line, Python and Praat only fill it in."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, fields
from pathlib import Path
from typing import Any

from praat_dualglob.errors import UsageError

FROM_FILE = "file"
TRACKERS = ("pyin", "praat", FROM_FILE)
DEVICES = ("auto", "cpu", "cuda", "mps")


@dataclass(frozen=True)
class Option:
    """How a setting is asked for. `title` is its field in Praat's forms."""

    kind: type
    metavar: str
    help: str
    title: str = ""
    choices: tuple[str, ...] = ()


def _option(kind: type, metavar: str, help: str, title: str = "", choices: tuple[str, ...] = ()) -> Any:
    return field(default=None, metadata={"option": Option(kind, metavar, help, title, choices)})


@dataclass(frozen=True)
class Settings:
    """None is a setting that was not given. A tier is given by name or number, or else found by its usual names."""

    audio: Path | None = _option(
        Path, "DIR", "The sounds lie in this other tree, as with aligner output.", "Sounds are in another folder"
    )
    ap_tier: str | None = _option(str, "TIER", "The AP tier, by name or number.", "AP tier")
    syllable_tier: str | None = _option(str, "TIER", "The syllable tier.", "Syllable tier")
    word_tier: str | None = _option(
        str, "TIER", "The word tier, used where there are no APs or syllables.", "Word tier"
    )
    phone_tier: str | None = _option(str, "TIER", "The phone tier, used where there are no syllables.", "Phone tier")
    ip_tier: str | None = _option(str, "TIER", "The tier of intonation phrases (IPs).")
    break_tier: str | None = _option(str, "TIER", "A point tier of break indices, used where there are no APs.")
    utterance_tier: str | None = _option(str, "TIER", "A tier of sentences, aligned where there are no words or APs.")
    speaker: str | None = _option(
        str, "file|folder|prefix:N", "Who speaks in a file. Pitch is pooled over a speaker's files.", "Speakers"
    )
    speakers: Path | None = _option(Path, "FILE.csv", "A table with the column speaker, and optionally sex and file.")
    encoding: str | None = _option(
        str, "NAME", "The encoding of TextGrids and transcripts, if not UTF-8, UTF-16 or CP949."
    )
    channel: int | None = _option(int, "N", "Use only this channel of a stereo sound; 1 is left.")
    pitch: str | None = _option(
        str,
        "",
        "The pitch tracker, or NAME.Pitch or NAME.PitchTier.  [default: as recorded, or pyin]",
        "Pitch tracker",
        TRACKERS,
    )
    ignore_text: bool | None = _option(
        bool, "", "Use pitch and syllable times only, not the onset.", "First consonant counts"
    )
    model: Path | None = _option(
        Path, "simulated|FILE", "The model that learned from no one's speech, or one made by `train`.", "Model file"
    )
    phones: bool | None = _option(bool, "", "Also write the aligner's phones, as dg-phone.")
    force: bool | None = _option(bool, "", "Drop people's changes to the dg- tiers, except dg-blind and dg-pitch.")
    reset_settings: bool | None = _option(bool, "", "Do not use the settings that annotate recorded.")
    # The settings that nobody gave, for which a TextGrid's own stamp counts.
    open: frozenset[str] = field(default=frozenset(), compare=False)

    @property
    def method(self) -> str:
        """The pitch tracker."""
        return self.pitch or TRACKERS[0]

    def given(self, names: Iterable[str]) -> dict[str, Any]:
        return {name: value for name in names if (value := getattr(self, name)) is not None}


OPTIONS: dict[str, Option] = {each.name: each.metadata["option"] for each in fields(Settings) if each.metadata}
TIERS = tuple(name for name in OPTIONS if name.endswith("_tier"))
OF_CORPUS = ("audio", "speaker", "speakers")  # which mean nothing for one recording
READING = ("audio", *TIERS, "speaker", "speakers", "encoding", "channel")
LABELLING = ("pitch", "ignore_text", "model")
RECORDED = (*READING, *LABELLING, "phones")


def option_name(name: str) -> str:
    return f"--{name.replace('_', '-')}"


def settings_from(values: Mapping[str, Any]) -> Settings:
    """From values as Python code, a form or a record gives them. Refuses what the command line's parser would."""
    given: dict[str, Any] = {}
    for name, value in values.items():
        if name not in OPTIONS:
            raise TypeError(f"unexpected keyword argument {name!r}")
        if value is None:
            continue
        option = OPTIONS[name]
        if option.choices:
            check_choice(name, value, option.choices)
        if option.kind is int:
            check_count(name, value, least=1)
        given[name] = Path(value).expanduser() if option.kind is Path else option.kind(value)
    return Settings(**given)


def check_choice(name: str, value: object, choices: Sequence[str]) -> None:
    if value not in choices:
        raise UsageError(f"{name}={value!r} is not known. Choose from {', '.join(choices)}.")


def check_count(name: str, value: int | None, *, least: int, most: int | None = None) -> None:
    if value is not None and not (hasattr(value, "__index__") and least <= value <= (most or value)):
        raise UsageError(f"{name}={value!r} must be a whole number from {least} {f'to {most}' if most else 'up'}.")
