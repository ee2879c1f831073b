"""What the explorer shows: named lists of cards, paged from the store or written into a page."""
