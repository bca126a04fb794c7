"""CoNLL-U: UPOS tags on syntactic words, or the surface tokens as segmentation."""

import re
from collections.abc import Iterator

from allennlp_multisource.corpus.formats.answers import tagged
from allennlp_multisource.corpus.formats.base import Format, NumberedLine, OpenFile
from allennlp_multisource.corpus.formats.segmented import segmentation
from allennlp_multisource.corpus.guessing.names import role_of
from allennlp_multisource.corpus.guessing.thresholds import most
from allennlp_multisource.corpus.labels.spellings import entity_tag
from allennlp_multisource.documents.findings import Unusable, shown
from allennlp_multisource.documents.model import Document

_ID = re.compile(r"([0-9]{1,9})(?:([-.])([0-9]{1,9}))?")
_COMMENT = re.compile(r"#\s*(sent_id|text)\s*=\s*(.+)")
_ENTITY = re.compile(r"(^|(?i:ner?|name|entity)=)[BI]-[A-Za-z]{3}")
_WIDTH, _FORM, _UPOS = 10, 1, 3


def _cells(line: str) -> list[str]:
    return line.rstrip(" \t").split("\t") if "\t" in line.strip() else line.split()


def _recognises(opened: OpenFile) -> bool:
    """Whether most lines have a number and nine more columns, of which the seventh is a word's head."""
    rows = [_cells(line) for line in opened.head if not line.startswith("#")]
    has_heads = any(re.fullmatch(r"_|\d+", "".join(row[6:7])) for row in rows)
    return has_heads and most(len(row) == _WIDTH and _ID.fullmatch(row[0]) for row in rows)


def _parse(opened: OpenFile) -> Iterator[Document]:
    """Yield each sentence, with the id and the text in its comments and the `# newdoc` that it is under.

    `--columns` can name another column for the tags. For segmentation the words themselves are the labels.
    """
    form, tag = _FORM, _UPOS
    if names := opened.options.columns:
        roles = list(map(role_of, names))
        if not {"token", "label"} <= set(roles) or len(names) > _WIDTH:
            message = "`columns` must place `token` and `tag` among the ten, as in _,token,_,_,tag for XPOS."
            raise Unusable("unclear columns", opened.at(1), message)
        form, tag = roles.index("token"), roles.index("label")
    elif not opened.options.wants_characters:
        tag = _label_column(opened)
    part_of = None
    for lines in opened.blocks():
        part_of = next((opened.at(number) for number, line in lines if line.startswith("# newdoc")), part_of)
        with opened.findings.one_record():
            words, where = _words(lines, opened), opened.at(lines[0][0])
            tokens = [cells[form] for cells in words.values()]
            if not tokens:
                continue
            if opened.options.wants_characters:
                sentence = segmentation(tokens, where)
            else:
                column = (cells[tag].strip() for cells in words.values())
                tags = [None if cell in ("_", "") else cell for cell in column]
                sentence = tagged(tokens, tags if any(tags) else None, where)
                opened.findings.token_lines[where] = list(words)
            comments = {each[1]: each[2] for _, line in lines if (each := _COMMENT.match(line.strip()))}
            sentence.id, sentence.text, sentence.part_of = (
                comments.get("sent_id"),
                comments.get("text"),
                part_of,
            )
            yield sentence


def _label_column(opened: OpenFile) -> int:
    """Return the column of UPOS, unless that is empty and another column holds entities."""
    rows = [cells for cells in map(_cells, opened.head) if len(cells) == _WIDTH]
    entities = [index for index in range(2, _WIDTH) if any(_ENTITY.search(row[index]) for row in rows)]
    if entities and all(row[_UPOS] == "_" and entity_tag(row[entities[-1]]) for row in rows):
        opened.findings.note(f"Column {entities[-1] + 1} was read as the label; `columns` overrules this")
        return entities[-1]
    opened.findings.note("The UPOS column was read as the label; `columns` overrules this")
    for index in set(entities) - {_UPOS}:
        message = (
            f"the entities in column {index + 1} were not read. To read those, use `columns` (--columns)."
        )
        opened.findings.warn("labels not read", opened.file.path, message)
    return _UPOS


def _words(lines: list[NumberedLine], opened: OpenFile) -> dict[int, list[str]]:
    """Return the cells of each of a sentence's lines that holds a word, by the line's number.

    A multiword token such as `1-2 can't` stands for its words only if the text is read as segmentation.
    """
    words = {}
    covered = -1  # the last word within a multiword token that was read whole
    has_words = False
    for number, line in lines:
        if line.startswith("#"):
            continue
        cells = _cells(line)
        index = _ID.fullmatch(cells[0].strip())
        if len(cells) != _WIDTH or index is None:
            message = (
                f"{shown(line)} is not a CoNLL-U line. Give a word's number and nine more columns, with TABs."
            )
            raise Unusable("wrong number of columns", opened.at(number), message)
        first, mark, last = index.groups()
        if has_words and index[0] == "1":
            message = "a new sentence starts here. Put a blank line before it."
            raise Unusable("missing sentence break", opened.at(number), message)
        has_words |= not mark
        if mark == ".":
            opened.findings.count("Empty nodes skipped")
        elif mark and not opened.options.wants_characters:
            opened.findings.count("Multiword tokens read as their words")
        elif int(first) > covered:
            covered = int(last or covered)
            words[number] = cells
    return words


FORMAT = Format("conllu", _recognises, _parse)
