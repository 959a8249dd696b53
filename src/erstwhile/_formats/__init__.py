"""Reads other programs' chat exports, and writes ours. It knows no store: callers pass in what it writes to."""
