"""What can be done to memory. Memory, User and the ways in all call these."""
