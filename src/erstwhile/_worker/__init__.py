"""Background work: vectors that are missing, and whatever the tasks derive from messages."""
