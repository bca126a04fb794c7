"""The records to judge in the page, as the data that its script reads.

The script never counts characters, since JavaScript counts them otherwise. It works on tokens, and takes
their offsets from here.
"""

import hashlib
import json
from itertools import chain, pairwise
from typing import Any, Optional

from allennlp_multisource.corpus.corpus import Corpus
from allennlp_multisource.documents.record import Record
from allennlp_multisource.documents.task import Task
from allennlp_multisource.reports.data import RecordCard, Report
from allennlp_multisource.runtime.schemes import Scheme


def judging_queue(report: Report, hues: dict[str, int]) -> Optional[dict[str, Any]]:
    """Everything that `templates/judge_*.js` need, or `None` if there is nothing to judge."""
    corpus = report.corpus
    if corpus is None or not report.relabel:
        return None
    texts = [(record.id, record.tokens or record.text or record.features) for record in corpus.records]
    labels = list(report.scale or sorted(entry.name for entry in report.agreement.types))
    return {
        "storageKey": "judged "
        + hashlib.sha256(json.dumps([report.title, labels, texts]).encode()).hexdigest(),
        "kind": _kind(corpus),
        "isFlat": corpus.task.is_flat,
        "labels": labels,
        "hues": [hues.get(label, 0) for label in labels],
        "records": [_entry(card, corpus.records[card.number - 1]) for card in report.relabel],
    }


def _kind(corpus: Corpus) -> str:
    """What the saved file has for each record."""
    if corpus.task.classifies:
        return "class" if corpus.task is Task.CLASS else "classes"
    return {Scheme.BIO: "spans", Scheme.PLAIN: "tags", Scheme.BIES: "words"}[corpus.scheme]


def _entry(card: RecordCard, record: Record) -> dict[str, Any]:
    line: dict[str, Any] = {"id": card.id or str(card.number)}
    if record.is_document:
        line |= {"text": record.text} if record.features is None else {"features": record.features}
    else:
        line |= {"text": card.text, "tokens": card.tokens, "offsets": card.offsets}
    edges = [0, *chain.from_iterable(card.offsets or ()), len(card.text)]
    return {
        "number": card.number,
        "line": line,
        # What lies before the first token, that token, what lies before the next, and so on.
        "pieces": [card.text[start:end] for start, end in pairwise(edges)],
        "consensus": card.consensus,
        "answers": [
            {"names": each.names, "spans": each.spans, "flagged": each.flagged} for each in card.labellings
        ],
    }
