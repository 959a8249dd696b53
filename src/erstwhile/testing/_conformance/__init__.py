"""The tests that every store must pass, one file for each behaviour."""
