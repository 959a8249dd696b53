"""Messages and derived records, laid out as rows in a store. Nothing outside this package knows a key."""
