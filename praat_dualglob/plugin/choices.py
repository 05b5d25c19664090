"""The fields of the form for annotating, as the tool's settings."""

from dataclasses import dataclass, field, replace
from pathlib import Path

from praat_dualglob.annotation.recalling import Recalled, recall
from praat_dualglob.annotation.settings import Settings
from praat_dualglob.corpus.options import CorpusOptions
from praat_dualglob.model.files import read_recipe
from praat_dualglob.plugin.messages import Request

# A field's name in a request, its title in the form, and what it holds unless the user changes it.
_FIELDS = {
    "ap_tier": ("AP tier", ""),
    "syllable_tier": ("Syllable tier", ""),
    "word_tier": ("Word tier", ""),
    "phone_tier": ("Phone tier", ""),
    "pitch": ("Pitch tracker", "pyin"),
    "use_text": ("Use text", "1"),
    "model": ("Model file", ""),
}
# The tool's messages name the command line's options.
_TITLES = {f"--{name.replace('_', '-')}": title for name, (title, _) in _FIELDS.items()} | {
    "--audio": "Sounds are in another folder",
    "--label-tier": "Label tier",
    "--speaker": "Speakers",
    "--reset-settings": "Add the tiers to",
}


@dataclass(frozen=True)
class Choices:
    """`changed` holds the fields that differ from the form's own values."""

    changed: dict[str, str] = field(default_factory=dict)

    @property
    def settings(self) -> Settings:
        get = self.changed.get
        options = CorpusOptions(
            ap_tier=get("ap_tier"),
            syllable_tier=get("syllable_tier"),
            word_tier=get("word_tier"),
            phone_tier=get("phone_tier"),
        )
        return Settings(options, get("pitch") or read_recipe(self.model).pitch, use_text="use_text" not in self.changed)

    @property
    def model(self) -> Path | None:
        return Path(self.changed["model"]) if "model" in self.changed else None

    def __str__(self) -> str:
        shown = self.changed | ({"use_text": "no"} if "use_text" in self.changed else {})
        return ", ".join(f"{title}: {shown[name]}" for name, (title, _) in _FIELDS.items() if name in shown)


def read_choices(request: Request) -> Choices:
    given = {name: request.text(name) for name in _FIELDS} | {"model": str(request.file("model") or "")}
    return Choices({name: value for name, value in given.items() if value and value != _FIELDS[name][1]})


def corpus_settings(request: Request, *, out: Path | None = None, labels: bool = True) -> Recalled:
    """The settings of a form that reads a whole folder. A field that is left as it is counts as not given."""
    choices = read_choices(request)
    speaker = "folder" if request.text("by_folder") == "1" else None
    return recall(
        [request.folder()],
        replace(choices.settings.options, speaker=speaker, audio=request.path("audio")),
        pitch=choices.changed.get("pitch"),
        ignore_text="use_text" in choices.changed or None,
        model=choices.model,
        out=out,
        reset=request.text("reset") == "1",
        labels=labels,
    )


def option_hint(message: str, form: str) -> str:
    """Where in Praat the options are that `message` names; empty if it names none."""
    words = {word.strip(".,:") for word in message.split()}
    fields = [f'{option} is the field "{title}"' for option, title in _TITLES.items() if option in words]
    return f"In Praat, {' and '.join(fields)} of {form}." if fields else ""
