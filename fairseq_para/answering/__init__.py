"""From a request to its answer, given a network. It imports neither torch nor fairseq."""
