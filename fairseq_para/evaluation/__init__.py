"""Scores, significance and the HTML report. No torch."""
