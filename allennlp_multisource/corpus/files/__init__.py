"""From what a user names to the text of each file: listing, unpacking and decoding."""
