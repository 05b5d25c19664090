"""Labelled APs from every kind of data: `read_data(source).examples(recipe)`."""

from praat_dualglob.training.data.kinds import read_data
from praat_dualglob.training.data.labelled import LabelledData

__all__ = ["LabelledData", "read_data"]
