"""Optimizers, as fairseq registers them."""
