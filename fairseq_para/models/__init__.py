"""Architectures, as fairseq registers them."""
