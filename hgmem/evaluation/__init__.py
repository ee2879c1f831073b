"""Measuring recall on labelled questions, and fitting the ranker to them. `hgmem eval` is the way in."""
