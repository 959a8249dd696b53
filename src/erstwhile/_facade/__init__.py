"""The classes that users call. They check arguments, and wire the features together."""
