"""The installer of the Praat plugin, and the answers to what its scripts ask."""
