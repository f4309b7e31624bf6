"""fairseq's search, made to take and give a codec's tokens."""
