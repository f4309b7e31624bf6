"""The four scorers of a paraphrase, and the reward that they add up to. torch, but no fairseq."""
