"""How well two sets of labels agree."""
