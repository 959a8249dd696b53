"""A server's flows: their nodes, models and credentials, and the stores that they write to."""
