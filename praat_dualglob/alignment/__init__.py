"""Times for words, syllables and phones from a sound and its text, and a check that given times fit a sound."""

from importlib import import_module
from typing import TYPE_CHECKING

__all__ = ["AlignedWord", "Alignment", "Fit", "Heard", "align_inside", "align_text", "check_fit", "hear"]

_HOMES = {"Heard": "hearing", "hear": "hearing", "Fit": "fit", "check_fit": "fit"}

if TYPE_CHECKING:
    from praat_dualglob.alignment.fit import Fit, check_fit
    from praat_dualglob.alignment.hearing import Heard, hear
    from praat_dualglob.alignment.words import AlignedWord, Alignment, align_inside, align_text
else:  # Loaded on first use, since numba is slow to import.

    def __getattr__(name: str) -> object:
        if name in __all__:
            return getattr(import_module(f"{__name__}.{_HOMES.get(name, 'words')}"), name)
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
