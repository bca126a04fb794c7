"""From a user's text to a model's answer."""
