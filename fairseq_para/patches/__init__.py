"""Every change that the plugin makes to fairseq while it runs: a file for each, with its reason.

Those that must come before fairseq can be imported at all are in `fairseq_para_shim`.
"""
