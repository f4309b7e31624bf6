"""Entailment relations, the files that hold them, and the oracle that tells them."""
