"""Sounds, as Praat reads them."""
