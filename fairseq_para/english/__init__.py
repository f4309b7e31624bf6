"""What an English sentence says, read from its parse. Nothing here knows of relations."""
