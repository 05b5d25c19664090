"""The fields of the plugin's forms, as the tool's settings. A field that is left as it is counts as not given."""

from pathlib import Path

from praat_dualglob.model.files import NAMED_MODELS
from praat_dualglob.plugin.messages import Request
from praat_dualglob.provenance.recall import RESET
from praat_dualglob.settings import OPTIONS, TIERS, TRACKERS, Settings, option_name, settings_from

# The tool's messages name the command line's options.
_TITLES = {option_name(name): option.title for name, option in OPTIONS.items() if option.title} | {
    "--label-tier": "Label tier"
}


def given_settings(request: Request) -> Settings:
    fields: dict[str, object] = {name: request.text(name) for name in TIERS}
    fields |= {
        "audio": request.path("audio"),
        "speaker": request.text("by_folder") == "1" and "folder",
        "pitch": request.text("pitch") != TRACKERS[0] and request.text("pitch"),
        "ignore_text": request.text("use_text") == "0",
        "model": chosen_model(request, "model"),
        "reset_settings": request.text("reset") == "1",
    }
    return settings_from({name: value for name, value in fields.items() if value})


def chosen_model(request: Request, field: str) -> Path | None:
    """Praat may put a folder in front of a shipped model's name."""
    typed = Path(request.text(field))
    return Path(typed.name) if typed.name in NAMED_MODELS and not typed.is_file() else request.file(field)


def option_hint(message: str, form: str) -> str:
    """Where in Praat the options are that `message` names; empty if it names none."""
    words = {word.strip(".,:") for word in message.split()}
    places = [f'{option} is the field "{title}" of {form}' for option, title in _TITLES.items() if option in words]
    if RESET in words:
        places.append(f'{RESET} is "Annotate with default options" or, for a folder, in the field "Add the tiers to"')
    return f"In Praat, {', and '.join(places)}." if places else ""
