"""How a source (an annotator or a domain) enters a model. Each serves taggers and classifiers alike."""
