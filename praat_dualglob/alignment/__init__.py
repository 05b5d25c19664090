"""Times for words, syllables and phones from a sound and its text, and a check that given times fit a sound."""
