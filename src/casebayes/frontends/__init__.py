"""The declarations from which a library function gets its command and its web form."""
