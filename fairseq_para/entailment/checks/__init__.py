"""Rules that refuse a paraphrase before any model is asked: tricks, and near misses that fool NLI.

They read an English parse. In other languages, digits, capitals, code and word order are checked.
"""
