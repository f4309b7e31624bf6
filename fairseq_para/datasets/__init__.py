"""A reader for each named corpus, and splits. Plain Python."""
