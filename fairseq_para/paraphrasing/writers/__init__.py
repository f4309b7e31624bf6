"""What proposes paraphrases: a trained folder, a local instruction model, or a server."""
