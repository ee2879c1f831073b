"""Unicode, sentences, terms and dates: one of each, for every stage."""
