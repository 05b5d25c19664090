"""From a grid's tiers to each speaker's syllables, words and APs."""
