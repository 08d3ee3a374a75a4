"""What keeps a page out of a search engine."""
