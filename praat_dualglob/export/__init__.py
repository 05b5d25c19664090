"""What stands in the tiers, as tables for statistics and as standard K-ToBI transcriptions."""
