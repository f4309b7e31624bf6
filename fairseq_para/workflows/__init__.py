"""Whole jobs, from a user's files to a model, predictions or scores."""
