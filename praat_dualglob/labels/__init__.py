"""The `dg-` tiers (read, merge, write), and people's own tiers of labels."""
