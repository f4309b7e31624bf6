"""Criterions, as fairseq registers them."""
