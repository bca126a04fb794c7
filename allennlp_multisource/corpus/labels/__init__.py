"""One spelling for each label, and what each source's labels can say."""
