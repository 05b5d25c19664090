"""Finding recordings, pairing their files, and telling who speaks."""
