"""Synthetic Seoul Korean intonation with known labels."""
