"""Make sentences of a table that has a row for each token, or for each judgement of a token."""

import re
from collections import defaultdict
from collections.abc import Hashable, Sequence
from itertools import accumulate, groupby, zip_longest
from typing import Any, Optional

from allennlp_multisource.corpus.formats.answers import gather, tagged
from allennlp_multisource.corpus.formats.base import OpenFile
from allennlp_multisource.corpus.formats.json_values import whole_number
from allennlp_multisource.corpus.guessing.names import ESCAPE
from allennlp_multisource.corpus.guessing.plan import Plan
from allennlp_multisource.corpus.labels.spellings import UNTYPED, entity_tag
from allennlp_multisource.corpus.tables.annotators import annotators_of
from allennlp_multisource.corpus.tables.items import as_ids, field_columns
from allennlp_multisource.corpus.tables.sheet import QUOTING
from allennlp_multisource.corpus.tables.table import Table, encoded, filled_down
from allennlp_multisource.documents.findings import Unusable, shown
from allennlp_multisource.documents.model import Annotation, Document, Tags
from allennlp_multisource.documents.restoring import character_spans
from allennlp_multisource.documents.span_sets import SpanSet
from allennlp_multisource.documents.task import Task
from allennlp_multisource.documents.text import spelled_out
from allennlp_multisource.runtime.schemes import OUTSIDE, Scheme


def sentences_of(table: Table, plan: Plan, opened: OpenFile) -> list[Document]:
    """Return the sentences of a table of tokens, each with a row of tags for every source that saw it.

    The sources are the columns of tags, or else the names in the column that says who answered.
    """
    findings, people = opened.findings, plan.columns("annotator")
    tokens, keys = _tokens(table, plan), _sentence_keys(table, plan)
    tags = {
        None if plan[name] == "label" else name.removeprefix(ESCAPE): table.names(name)
        for name in plan.columns("label", "source", "level")
    }
    annotators = annotators_of(table, people[0], [], opened) if people else []
    domains = as_ids(table.joined(plan.columns("domain"), " "))
    fields = {} if table.format == "conll" else field_columns(table, plan, keys)
    rows: Sequence[int] = range(len(table))
    if "" in tokens and table.format != "conll":
        rows = [row for row in rows if tokens[row] or any(column[row] for column in tags.values())]
        findings.count("Rows with neither token nor label skipped", len(table) - len(rows))
    if people:  # the rows of one sentence may lie anywhere
        rows = sorted(rows, key=encoded(keys)[1].__getitem__)
    documents = []
    for key, group in groupby(rows, keys.__getitem__):
        with findings.one_record():
            own = list(group)
            document = tagged([], None, table.place(own[0]))
            if people:
                own, given = _judgements(own, tokens, annotators, tags.get(None), table, plan, opened)
            else:
                given = {source: _cells_at(own, column) for source, column in tags.items()}
            for source, row_of_tags in given.items():
                if any(row_of_tags):
                    document.set_labels(source, Annotation(tags=row_of_tags))
            document.tokens, document.domain = _cells_at(own, tokens), domains[own[0]]
            document.id = "-".join(filter(None, key)) or None if isinstance(key, tuple) else None
            document.fields = {name: cells[own[0]] for name, cells in fields.items()} or None
            findings.token_lines[document.origin] = [table.lines[row] for row in own]
            findings.count("Empty tokens kept", document.tokens.count(""))
            documents.append(document)
    # With no sentence column, each annotator's copy of a sentence may be a run of rows of its own.
    return gather(documents, findings) if people and not plan.columns("id", "sentence") else documents


def _cells_at(rows: list[int], cells: list[Any]) -> list[Any]:
    """Return the cells in some rows. These nearly always follow each other, and a slice is far quicker."""
    if rows == list(range(rows[0], rows[-1] + 1)):
        return cells[rows[0] : rows[-1] + 1]
    return [cells[row] for row in rows]


def _tokens(table: Table, plan: Plan) -> list[str]:
    """Return each row's token. A line break in one shows that a quotation mark swallowed the next rows."""
    tokens = ["" if cell is None else str(cell) for cell in table.columns[plan.columns("token")[0]]]
    if table.format == "conll":
        return tokens
    for row, token in enumerate(tokens):
        if "\n" in token.strip():
            raise Unusable(
                "broken CSV", table.place(row), f"the token {shown(token)} runs over several lines. {QUOTING}"
            )
    return [token.strip(" ") or token for token in tokens]


def _sentence_keys(table: Table, plan: Plan) -> list[Hashable]:
    """Return a key for each row, which is equal for the rows of one sentence.

    It is the row's cells in the columns of ids and sentences, where an empty cell repeats the one above.
    Without such columns, it is the number of empty lines so far.
    """
    columns = [
        filled_down(as_ids(table.columns[name])) for name in plan.columns("id") + plan.columns("sentence")
    ]
    numbers = accumulate(int(row in table.breaks) for row in range(len(table)))
    return list(zip(*columns, strict=True) if columns else numbers)


def _judgements(
    rows: list[int],
    tokens: list[str],
    annotators: Tags,
    tags: Optional[Tags],
    table: Table,
    plan: Plan,
    opened: OpenFile,
) -> tuple[list[int], dict[Optional[str], Tags]]:
    """Line up several annotators' rows about the tokens of one sentence.

    Tokens are matched by the column of positions, or else by their order within each annotator's rows.

    Args:
        rows: The sentence's rows in the table.
        tokens, annotators, tags: The cell of every row of the table.

    Returns:
        The first row of each token, in order, and each annotator's tags for those tokens.
    """
    first_rows: dict[int, int] = {}
    given: dict[Optional[str], dict[int, Optional[str]]] = defaultdict(dict)
    for row in rows:
        where, annotator = table.place(row), annotators[row]
        position = len(given[annotator])
        for name in plan.columns("position"):
            position = whole_number(table.columns[name][row], "the position", where)
        first = first_rows.setdefault(position, row)
        if tokens[first] != tokens[row]:
            message = (
                f"{annotator} has {shown(tokens[row])} where line {table.lines[first]} has "
                f"{shown(tokens[first])}. "
                "Give every annotator a row for each token, or add a column `position` that "
                "numbers the tokens."
            )
            raise Unusable("tokens differ", where, message)
        if position in given[annotator]:
            opened.findings.warn(
                "repeated answer", where, f"{annotator} labelled this token twice. The later was kept."
            )
        given[annotator][position] = tags[row] if tags else None
    order = sorted(first_rows)
    by_annotator = {name: list(map(own.get, order)) for name, own in given.items()}
    return [first_rows[position] for position in order], by_annotator


def join_levels(document: Document) -> None:
    """Replace a sentence's rows of tags, which are levels of nesting, by one set of character spans.

    A cell may hold several levels too, as `B-ORG|B-LOC` does. A token is unknown only if it is so in every
    row.
    """
    spans = set()
    unknown = set(range(len(document.tokens or ())))
    for _, column in document.labellings():
        cells = [re.split(r"\s*[|,;+]\s*", tag or OUTSIDE) for tag in column.tags or ()]
        if odd := [tag for cell in cells for tag in cell if not entity_tag(tag) and tag not in "BI_"]:
            message = f"{shown(odd[0])} is not a tag like O, B-PER or I-PER. Skip its column with --columns."
            raise Unusable("tag outside the scheme", document.origin, message)
        for level in zip_longest(*cells):
            typed = [tag and (entity_tag(tag) or entity_tag(f"{tag}-{UNTYPED}")) for tag in level]
            spans.update(Scheme.BIO.spans(typed))
        unknown.intersection_update(index for index, tag in enumerate(column.tags or ()) if tag is None)
    document.text, document.offsets = spelled_out(document)
    document.reference = Annotation.of_spans(character_spans(SpanSet.of(spans, unknown), document.offsets))
    document.task, document.annotations = Task.SPANS, {}
