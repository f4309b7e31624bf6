"""New NLI rows and parallel rows, with true labels."""
