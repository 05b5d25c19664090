"""Accentual phrases from words, and syllable times from text and sound."""

from praat_dualglob.phrasing.phrases import phrases_of

__all__ = ["phrases_of"]
