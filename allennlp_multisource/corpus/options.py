"""How to read an input, for whatever its content leaves open."""

import re
from collections.abc import Collection
from dataclasses import dataclass, replace
from typing import Any, Optional

from allennlp_multisource.documents.view import ViewOptions
from allennlp_multisource.errors import InputError

CHOICES = {
    "scheme": ("BIO", "IOB1", "BIOES", "BIOUL", "IO", "BIES", "BMES", "plain"),
    "files_are": ("annotators", "domains"),
    "columns_are": ("annotators", "levels", "classes", "counts", "questions"),
    "rows_are": ("items", "annotators"),
    "repeats": ("corrections", "classes", "annotators"),
    "inside_token": ("split", "expand", "unknown"),
    "overlaps": ("keep", "longest", "shortest", "error"),
    "empty_labels": ("unseen", "no-entities"),
}
FIELD_OPTIONS = ("text_field", "label_field", "annotator_field", "id_field", "question")
"""Each holds for the files that have such a field. One must have it, unless the name ends in `?`.

`none` says that no field has that role.
"""
_LIMITS = ("split_above", "max_line_length", "max_sentence_length", "max_tags", "max_expanded_mb")


def _names(value: Any, separator: str = "") -> list[str]:
    """Return an option's names as a list, whether it is one name or number, or any collection of them."""
    if isinstance(value, str) and separator:
        return [name.strip() for name in value.split(separator)]
    return [str(value)] if isinstance(value, (str, int)) else list(map(str, value))


def _in_one_form(name: str, value: Any) -> Any:
    """Return an option's value in the form that `ReadOptions` holds, or raise `InputError`.

    The command line gives strings with commas, while Python and configs may give lists, numbers or enums.
    """
    if name in CHOICES:
        spellings = {choice.lower(): choice for choice in CHOICES[name]}
        if chosen := spellings.get(str(getattr(value, "value", value)).lower()):
            return chosen
        raise InputError(f"`{name}` cannot be {value!r}. Choose from: {', '.join(CHOICES[name])}.")
    if name in FIELD_OPTIONS:
        return ",".join(_names(value))
    if name in ("columns", "order"):
        return _names(value, ",")
    if name in ("exclude", "abstains", "trusted"):
        return _names(value) or None
    if name == "knows":
        return {source: _names(types, ",") for source, types in dict(value).items()}
    if name == "label_map":
        if not all(isinstance(each, (str, int)) and each != "" for pair in value.items() for each in pair):
            raise InputError('`label_map` must map names to names, as in {"PERSON": "PER", "MISC": "O"}.')
        return {str(old): str(new) for old, new in value.items()}
    return value


@dataclass(frozen=True)
class ReadOptions(ViewOptions):
    """The options of every command that reads labels. `docs/formats.md` explains them.

    A field that is `None` leaves that choice to be guessed from the input.
    """

    format: Optional[str] = None
    encoding: Optional[str] = None
    columns: Optional[list[str]] = None
    """A name for each column of a table: a role such as `token` or `tag`, an annotator, or `_` to skip it."""
    scheme: Optional[str] = None
    """The input's tag scheme. `BIES` also asks for characters in place of words."""
    domain_pattern: Optional[str] = None
    """A regular expression searched in each record's id. Its first group is the domain."""
    domain: Optional[str] = None
    """The domain of every record."""
    files_are: Optional[str] = None
    """What the files or subfolders of an input stand for."""
    label_map: Optional[dict[str, str]] = None
    """New names for entity types, plain tags or classes. `O` removes an entity type.

    `{"news:PER": "person|researcher"}` holds for the source `news` alone, and permits either type.
    """
    empty_labels: Optional[str] = None
    """What an empty list of labels means in a doccano export, or in a file of true labels."""
    max_line_length: int = 1_000_000
    max_sentence_length: int = 10_000
    max_tags: int = 1_000
    exclude: Optional[list[str]] = None
    """Annotators or domains to leave out. Here and in the next two fields, a name may be a glob."""
    abstains: Optional[list[str]] = None
    """Sources whose `O` is no opinion, such as rules."""
    knows: Optional[dict[str, list[str]]] = None
    """For a source, the only entity types that its `O` rules out."""
    skip_bad_records: bool = False
    """Go on past a record that cannot be read, with a warning that gives its place."""
    text_field: Optional[str] = None
    """The key or column that holds the text or the tokens, or several texts. `a.b.0` reaches into JSON."""
    label_field: Optional[str] = None
    """The key, column, question or layer that holds the labels. Several are separated by commas."""
    annotator_field: Optional[str] = None
    """The key or column that names the annotator."""
    max_expanded_mb: int = 500
    """How far the compressed files of an input may expand."""
    trusted: Optional[list[str]] = None
    """Sources whose labels are true. A file of such a name is that source, never a domain."""
    new_texts: bool = False
    """Accept a trusted file that shares no text with the others."""
    raw_text: bool = False
    """Read a file that is in no other format as raw text, which is otherwise refused."""

    columns_are: Optional[str] = None
    """What several columns of labels stand for: annotators, levels of nested spans, a yes or no for each
    class, the votes for each class, or a question each."""
    class_separator: Optional[str] = None
    """What separates several classes in one cell of a table. `none` keeps each cell whole."""
    repeats: Optional[str] = None
    """What one annotator's several rows about one document are, in a table of judgements."""
    unfinished: bool = False
    """Also read the documents that an INCEpTION annotator has not marked as finished, and the responses
    of unknown status on Argilla's pending records."""
    order: Optional[list[str]] = None
    """The classes from lowest to highest. Numbers are in order without it, unless it is `none`."""
    id_field: Optional[str] = None
    """The key or column that identifies an item, together with its text."""
    question: Optional[str] = None
    """Which of an input's several questions to read."""
    rows_are: Optional[str] = None
    """`annotators` if a table has a row for each annotator and a column for each item, as surveys do."""
    plan: Optional[list[dict[str, str]]] = None
    """For each kind of table in the input, the role of every column. `init` writes it."""

    def __post_init__(self) -> None:
        for name in _LIMITS:
            if not isinstance(getattr(self, name), int) or getattr(self, name) < 1:
                raise InputError(f"`{name}` must be a whole number above zero, not {getattr(self, name)!r}.")
        for name, value in vars(self).items():
            if value is not None:
                vars(self)[name] = _in_one_form(name, value)
        if self.domain_pattern is not None:
            try:
                groups = re.compile(self.domain_pattern).groups
            except re.error as error:
                raise InputError(f"`domain_pattern` is not a regular expression: {error}.") from None
            if not groups:
                raise InputError("`domain_pattern` needs a group around the domain, as in GUM_([a-z]+)_.")

    @property
    def wants_characters(self) -> bool:
        """Whether text is to be read for word segmentation."""
        return self.scheme in ("BIES", "BMES")

    def field_names(self, option: str, fields: Collection[str] = ()) -> list[str]:
        """Return the names that one of `FIELD_OPTIONS` holds, without any `?` after them.

        Commas separate names, unless one of the input's `fields` has a comma in its name. `none` is no name,
        unless a field is called that.

        >>> ReadOptions(label_field="kim, tone, mood").field_names("label_field", ["kim", "tone, mood"])
        ['kim', 'tone, mood']
        """
        given = getattr(self, option) or ""
        longest_first = sorted(fields, key=len, reverse=True)
        whole = "".join(f"{re.escape(name)}|" for name in longest_first if name and name in given)
        names = re.findall(rf"\s*({whole}[^,]+?)\?*\s*(?:,|$)", given)
        return [name for name in names if name in fields or name != "none"]

    def named_fields(self, fields: Collection[str]) -> list[str]:
        """Return the names in all of `FIELD_OPTIONS`, as `field_names` splits them."""
        return [name for option in FIELD_OPTIONS for name in self.field_names(option, fields)]

    def for_other_file(self) -> "ReadOptions":
        """Return the options for a file that goes with the input, such as one of gold labels.

        Its layout is guessed afresh. The fields that were named for the input count if it has them, and so
        does a statement that columns are levels or classes.
        """
        changes: dict[str, Any] = dict.fromkeys(
            ("format", "columns", "files_are", "domain_pattern", "trusted", "order", "rows_are", "plan")
        )
        if self.columns_are in ("annotators", "counts"):
            changes["columns_are"] = None
        for option in FIELD_OPTIONS:
            names = getattr(self, option)
            changes[option] = f"{names}?" if names and names != "none" else None
        return replace(self, **changes)


FOR_ROWS_OF_TAGS = ReadOptions(overlaps="longest", inside_token="expand")
"""The defaults for training. A tagger gives one tag to each token that the tokenizer makes."""
