"""The fairseq-para command: a file for each subcommand, and no logic."""
