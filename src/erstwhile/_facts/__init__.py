"""What is true of a person, and since when."""
