"""The Dual-Glob encoder, its heads and its file."""
