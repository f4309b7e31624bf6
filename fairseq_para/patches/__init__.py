"""Every change that the plugin makes to fairseq while it runs."""
