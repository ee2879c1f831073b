"""Derives the layers above the log from stored messages and their analyses. It runs no model.

`reviser` is the way in. `erasure`, `corrections`, `rebuilding` and `lookup` are the jobs built on it.
"""
