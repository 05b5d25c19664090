"""How results were made: recorded, and taken up again by a rerun."""
