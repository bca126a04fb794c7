"""The measurements of a report on overlapping spans or several classes, which rows of tags cannot hold."""
