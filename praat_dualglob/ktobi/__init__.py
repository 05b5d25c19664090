"""K-ToBI facts: the patterns, their symbols and spellings, and Hangul onsets."""
