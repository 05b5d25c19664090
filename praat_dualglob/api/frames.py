"""The table's rows as a pandas table."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from praat_dualglob.annotation.table import Cell, columns

_TEXT = pd.StringDtype("python", na_value=np.nan)


def data_frame(rows: Sequence[Sequence[Cell]], f0_points: int) -> pd.DataFrame:
    """A column has the same type whatever it holds, even if that is nothing."""
    names = columns(f0_points)
    return pd.DataFrame(rows, columns=names, dtype=object).astype({name: _type_of(name) for name in names})


def _type_of(name: str) -> object:
    if name == "syllables":
        return np.int64
    is_measure = name.startswith(("p_", "f0_")) or name.endswith(("_time", "_hz", "_st"))
    return np.float64 if is_measure or name in ("start", "end", "confidence") else _TEXT
