"""From a leased entry to its page."""
