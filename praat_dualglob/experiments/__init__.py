"""The paper's experiments: its baselines, protocol, tables and figures."""
