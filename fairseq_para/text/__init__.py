"""Tokens, and the ways in which users type and targets spell them. Plain Python."""
