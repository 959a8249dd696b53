"""Facts: statements read from messages, folded into a timeline and a graph."""
