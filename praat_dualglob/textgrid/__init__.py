"""TextGrids: read without loss, changed in memory, and printed as they were stored."""
