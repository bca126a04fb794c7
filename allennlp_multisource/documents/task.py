"""The four things that labels can be."""

from enum import Enum


class Task(Enum):
    """What a corpus's labels are, and so which aggregators and which head of a model can take them."""

    TAGS = "tags"
    """One tag a token: entities that do not overlap, parts of speech, or word segmentation."""
    SPANS = "spans"
    """Spans that may nest, cross or have the same edges."""
    CLASS = "class"
    """One class a document."""
    CLASSES = "classes"
    """Any number of classes a document, which may be none."""

    @classmethod
    def of(cls, classifies: bool, has_sets: bool) -> "Task":
        """Return the task of documents or of sentences, whose answers are sets or fit in a row of tags."""
        if classifies:
            return cls.CLASSES if has_sets else cls.CLASS
        return cls.SPANS if has_sets else cls.TAGS

    @property
    def classifies(self) -> bool:
        """Whether the labels belong to whole documents, and not to places in them."""
        return self in (Task.CLASS, Task.CLASSES)

    @property
    def is_flat(self) -> bool:
        """Whether one row of tags holds all that a source says about a record."""
        return self in (Task.TAGS, Task.CLASS)
