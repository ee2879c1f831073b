"""Files, archives, JSON, HTML and times."""
