"""K-ToBI tone labels for the accentual phrases of Seoul Korean.

`annotate` labels one recording in memory, `annotate_corpus` a folder, and `export_corpus` writes its tables.
`pitch.pyin` tracks an array's F0.
"""

from importlib import import_module
from typing import TYPE_CHECKING

from praat_dualglob.errors import DualGlobError, UsageError, check_system

__version__ = "0.2.0"
__all__ = [
    "AccentualPhrase",
    "AnnotatedCorpus",
    "AnnotatedRecording",
    "DualGlobError",
    "UsageError",
    "annotate",
    "annotate_corpus",
    "export_corpus",
]

_HOMES = {
    "AccentualPhrase": "recording",
    "AnnotatedCorpus": "corpus",
    "AnnotatedRecording": "recording",
    "annotate": "recording",
    "annotate_corpus": "corpus",
    "export_corpus": "corpus",
}

if TYPE_CHECKING:
    from praat_dualglob.api.corpus import AnnotatedCorpus, annotate_corpus, export_corpus
    from praat_dualglob.api.recording import AccentualPhrase, AnnotatedRecording, annotate
else:  # Loaded on first use. Type checkers do not see this, so they still catch a misspelled name.

    def __getattr__(name: str) -> object:
        if name in _HOMES:
            check_system()
            return getattr(import_module(f"{__name__}.api.{_HOMES[name]}"), name)
        if name == "pitch":
            return import_module(f"{__name__}.pitch")
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")

    def __dir__() -> list[str]:
        return sorted({*globals(), *__all__})
