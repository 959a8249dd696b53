"""One turn of a chat, whichever way it came in."""
