"""K-ToBI tone labels for the accentual phrases of Seoul Korean."""

__version__ = "0.1.0"
