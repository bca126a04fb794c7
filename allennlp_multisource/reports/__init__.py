"""What annotators agree on, whom to trust and what to label again: plain data, then its renderings."""
