"""Finding, reading and safely writing a corpus's files."""
