"""The signals that the ranker weighs."""
