"""F0 from sound: `pyin` for an array, `tracking.track_pitch` for a recording."""

from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from praat_dualglob.pitch.probabilistic_yin import pyin

__all__ = ["pyin"]


def __getattr__(name: str) -> Any:
    # Loaded on first use, so that the types in `track` come without numba.
    if name == "pyin":
        from praat_dualglob.pitch.probabilistic_yin import pyin

        return pyin
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
