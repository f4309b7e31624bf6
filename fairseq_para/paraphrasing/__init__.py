"""fit-paraphraser and paraphrase."""
