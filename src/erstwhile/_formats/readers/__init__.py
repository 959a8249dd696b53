"""One reader for each format. A reader yields chats, and counts whatever it leaves out."""
