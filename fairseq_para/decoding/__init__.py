"""fairseq's search, made to take and give whole words."""
