"""CSV and TSV: a row for each token, document or judgement, told apart by the header."""

from collections.abc import Iterable, Iterator
from itertools import groupby

from allennlp_multisource.corpus.formats import word_pos
from allennlp_multisource.corpus.formats.abstentions import without_abstentions
from allennlp_multisource.corpus.formats.base import Format, OpenFile
from allennlp_multisource.corpus.formats.blocks import Block, count_cells, to_documents
from allennlp_multisource.corpus.formats.checked_rows import only_checked
from allennlp_multisource.corpus.formats.columns import (
    UNKNOWN,
    Layout,
    name_columns,
    role_of,
    squeezed,
)
from allennlp_multisource.corpus.formats.conll import COLUMNS_COMMENT
from allennlp_multisource.corpus.formats.judgements import read_judgements, sentence_keys
from allennlp_multisource.corpus.formats.label_columns import settle_labels
from allennlp_multisource.corpus.formats.parallel import settle_columns
from allennlp_multisource.corpus.formats.sheet import (
    NO_HEADER,
    QUOTING,
    Row,
    find_dialect,
    is_named_as_table,
    read_table,
)
from allennlp_multisource.corpus.labels.spellings import entity_tag
from allennlp_multisource.documents.findings import Unusable, listed, shown
from allennlp_multisource.documents.model import Annotation, Document
from allennlp_multisource.documents.task import Task


def _recognises(opened: OpenFile) -> bool:
    dialect = None if COLUMNS_COMMENT.match(opened.head[0]) else opened.once(find_dialect)
    if dialect and not dialect.header and dialect.separator == "|" and word_pos.FORMAT.recognises(opened):
        return False
    if dialect and opened.options.raw_text and not is_named_as_table(opened):
        return (
            dialect.header is not None
            and dialect.header.line == 1
            and all(map(role_of, dialect.header.cells))
        )
    if dialect is None or dialect.separator != "\t":
        return dialect is not None
    # Tokens and tags between TABs are CoNLL, unless a header or `columns` makes them more.
    names = opened.options.columns or []
    return dialect.header is not None or bool(
        {"text", "sentence", "id", "annotator"} & set(map(role_of, names))
    )


def _parse(opened: OpenFile) -> Iterable[Document]:
    dialect = opened.once(find_dialect)
    if dialect is None:
        raise Unusable("unclear columns", opened.at(1), NO_HEADER)
    names, rows = only_checked(*read_table(dialect, opened), opened)
    line = dialect.header.line if dialect.header else 1
    layout = name_columns(names, opened, line)
    filled = [row for row in rows if row.filled]
    if not filled:
        return []
    labels = _label_cells(layout, filled)
    if 2 * sum(cell.startswith(("[{", "['", '["', "[]", "{")) for cell in labels) > len(labels):
        message = "the labels look like lists or objects, but cannot be parsed. Export JSON Lines instead."
        raise Unusable("unknown format", opened.at(filled[0].line), message)
    sequences = [tags for tags in map(_split_tags, labels) if all(map(entity_tag, tags))]
    of_entities = 2 * len(sequences) > len(labels) and "start" not in layout.roles
    whole_sentences = of_entities and 2 * sum(len(tags) > 1 for tags in sequences) >= len(sequences)
    _settle_text_column(layout, filled, of_entities, whole_sentences)
    items = _items(rows, layout, names, opened, line)
    items = _as_sentences(items, opened) if whole_sentences else without_abstentions(items, opened)
    if dialect.header is None and not opened.options.columns:
        opened.findings.unnamed_columns.add(opened.file.path)
    return (
        items if "annotator" in layout.roles else settle_columns(items, opened, bool(opened.options.columns))
    )


def _items(
    rows: list[Row], layout: Layout, names: list[str], opened: OpenFile, line: int
) -> Iterable[Document]:
    roles = layout.roles
    if "token" in roles:
        rows = [_token_row(row, layout, opened) for row in rows]
    if "annotator" in roles or ({"start", "end"} <= roles.keys() and "token" not in roles):
        return read_judgements(rows, layout, opened, line)
    if "token" not in roles and "text" not in roles:
        message = (
            f"none of {listed(names)} is named `token` or `text`. Say which it is with --text-field, "
            "or name all columns with `columns` (--columns)."
        )
        raise Unusable("unclear columns", opened.at(line), message)
    if "token" not in roles and not layout.declared and {"entity", "type"} <= set(map(squeezed, names)):
        message = (
            "are these entities without offsets? Add the columns start and end, or give each text one row "
            'with a cell like [{"text": "Ada", "type": "PER"}]. Classes are chosen with --label-field.'
        )
        raise Unusable("unclear columns", opened.at(line), message)
    if "token" not in roles:
        return _documents([row for row in rows if row.filled], layout, opened, line)
    blocks = list(_sentences(rows, layout))
    if layout.annotators and not layout.declared:
        settle_labels(layout, count_cells(blocks, range(len(names))), opened, line)
    return to_documents(blocks, layout, opened)


def _label_cells(layout: Layout, rows: list[Row]) -> list[str]:
    columns = [layout.roles["tag"]] if "tag" in layout.roles else layout.annotators.values()
    return [
        cell
        for row in rows[:1000]
        for index in columns
        if (cell := row.cells[index].strip()) not in ("", UNKNOWN)
    ]


def _settle_text_column(layout: Layout, rows: list[Row], of_entities: bool, whole_sentences: bool) -> None:
    """The labels decide: `text` may head tokens, and `tokens` or `sentence` may head whole texts."""
    roles = layout.roles
    if whole_sentences and "token" in roles:
        roles["text"] = roles.pop("token")
    elif "token" not in roles and "text" in roles:
        one_word = all(len(row.cells[roles["text"]].split()) < 2 for row in rows)
        if (of_entities and not whole_sentences) or (one_word and "sentence" in roles):
            roles["token"] = roles.pop("text")
    elif "token" not in roles and "sentence" in roles:
        numbered = all(row.cells[roles["sentence"]].strip().isdecimal() for row in rows)
        if not numbered:
            roles["text"] = roles.pop("sentence")


def _token_row(row: Row, layout: Layout, opened: OpenFile) -> Row:
    """The row with its token trimmed. One with neither token nor label counts as empty."""
    column = layout.roles["token"]
    row.cells[column] = row.cells[column].strip(" ") or row.cells[column]
    if "\n" in row.cells[column].strip():
        message = f"the token {shown(row.cells[column])} runs over several lines. {QUOTING}"
        raise Unusable("broken CSV", opened.at(row.line), message)
    if row.filled and not row.cells[column] and not _label_cells(layout, [row]):
        opened.findings.count("Rows with neither token nor label skipped")
        return Row(row.line, [""] * len(row.cells))
    return row


def _split_tags(cell: str) -> list[str]:
    return cell.replace(",", " ").split()


def _as_sentences(items: Iterable[Document], opened: OpenFile) -> Iterator[Document]:
    """Documents whose "class" is a tag for each word, with spaces between them."""
    opened.findings.note("Each row was read as a sentence, with a tag for each word")
    for item in items:
        item.task, item.tokens = Task.TAGS, (item.text or "").split()
        for _, annotation in item.labellings():
            tags = _split_tags(min(annotation.classes))
            annotation.tags = [None if tag == UNKNOWN else tag for tag in tags]
            annotation.classes = frozenset()
            if len(tags) != len(item.tokens):
                message = (
                    f"there are {len(tags)} tags for {len(item.tokens)} tokens. Give each token one, or ?."
                )
                opened.findings.bad_record("wrong number of tags", item.origin, message)
                break
        else:
            yield item


def _sentences(rows: list[Row], layout: Layout) -> Iterator[Block]:
    for (_, name), group in groupby(sentence_keys(rows, layout), key=lambda pair: pair[0]):
        lines, cells = zip(*(row for _, row in group), strict=True)
        yield Block(lines, cells, name)


def _documents(rows: list[Row], layout: Layout, opened: OpenFile, line: int) -> Iterator[Document]:
    roles = layout.roles
    if layout.annotators and not layout.declared:
        counts = count_cells(
            [Block([row.line for row in rows], [row.cells for row in rows])], range(len(rows[0].cells))
        )
        settle_labels(layout, counts, opened, line)
    for row in rows:
        cells = [None if cell.strip() in ("", UNKNOWN) else cell.strip() for cell in row.cells]
        label, id, domain = (
            cells[roles[role]] if role in roles else None for role in ("tag", "id", "domain")
        )
        if not row.cells[roles["text"]].strip():
            opened.findings.warn(
                "empty text", opened.at(row.line), "the text is empty, so the row was left out."
            )
            continue
        yield Document(
            task=Task.CLASS if label or any(cells[index] for index in layout.annotators.values()) else None,
            reference=None if label is None else Annotation(classes=frozenset([label])),
            annotations={
                name: Annotation(classes=frozenset([cell]))
                for name, index in layout.annotators.items()
                if (cell := cells[index])
            },
            domain=domain,
            id=id,
            text=row.cells[roles["text"]],
            origin=opened.at(row.line),
        )


FORMAT = Format("csv", _recognises, _parse)
