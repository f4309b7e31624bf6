"""A parser behind HTTP. It imports neither torch nor fairseq."""
