"""Understanding a query."""
