"""Join the documents of several files, so that each place in a text has all its labels."""
