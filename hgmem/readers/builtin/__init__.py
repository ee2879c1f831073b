"""A reader for each export."""
