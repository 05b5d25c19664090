"""From a recording or a corpus to tiers and a table."""
