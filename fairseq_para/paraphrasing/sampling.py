"""How drafts are drawn for re-ranking."""

RERANKING_SAMPLES = 20
NUCLEUS = 0.95
