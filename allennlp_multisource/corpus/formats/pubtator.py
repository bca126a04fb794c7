"""PubTator: a title and an abstract, then a line for each mention, and one for each relation.

    101|t|Aspirin
    101|a|It eases pain
    101<TAB>0<TAB>7<TAB>Aspirin<TAB>Chemical<TAB>D001241

Offsets count in the title and the abstract with one space between them. A mention's concept is its attribute.
Relations join concepts and not mentions, so they are kept as the field `concept_relations`.
"""

import re
from collections import defaultdict
from collections.abc import Iterator

from allennlp_multisource.corpus.formats.answers import answered
from allennlp_multisource.corpus.formats.base import Format, OpenFile
from allennlp_multisource.corpus.formats.offsets import check_offsets
from allennlp_multisource.documents.findings import shown
from allennlp_multisource.documents.model import Details, Document, Span

_TITLE_OR_ABSTRACT = re.compile(r"([^|\s]+)\|[ta]\|(.*)")
_MENTION = re.compile(r"(\S+)\t([0-9]{1,9})\t([0-9]{1,9})\t([^\t]*)\t([^\t]+)\t?([^\t]*)")
_RELATION = re.compile(r"\S+\t[^\d\t][^\t]*\t[^\t]+\t")


def _parse(opened: OpenFile) -> Iterator[Document]:
    """Yield a document for each id, whose text is its title and its abstract."""
    texts: dict[str, dict[str, str]] = defaultdict(dict)  # by id, and then by place
    mentions, relations = defaultdict(list), defaultdict(list)
    for where, line in opened.filled_lines():
        if found := _TITLE_OR_ABSTRACT.match(line):
            texts[found[1]][where] = found[2]
        elif (found := _MENTION.match(line)) and found[1] in texts:
            id, start, end, words, label, concept = found.groups()
            details = Details({"concept": concept.strip()}) if concept.strip() else None
            mentions[id].append(Span(int(start), int(end), label.strip(), where, words, details=details))
        elif _RELATION.match(line):
            id, *cells = line.split("\t")
            relations[id].append(cells)
        else:
            message = f"{shown(line)} is no title, abstract, mention or relation of PubTator. Mend it."
            opened.findings.bad_record("wrong number of columns", where, message)
    for id, own in texts.items():
        with opened.findings.one_record():
            text = " ".join(own.values())
            fields = {"concept_relations": relations[id]} if relations[id] else None
            item = Document(text, id=id, origin=next(iter(own)), fields=fields)
            yield answered(item, check_offsets(text, mentions[id], opened.findings))


FORMAT = Format("pubtator", lambda opened: bool(re.match(r"[^|\s]+\|t\|", opened.head[0])), _parse)
