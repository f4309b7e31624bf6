"""The codecs between a user's text and a model's tokens. Plain Python."""
