"""Counts and pointers across a namespace's users, so that no page has to read them all. All of it can be made again."""
