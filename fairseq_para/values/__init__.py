"""Where a target's values stand in its source, their types, and how they are written."""
