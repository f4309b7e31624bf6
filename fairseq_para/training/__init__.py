"""Typed settings, the fairseq commands that they become, and the model folder."""
