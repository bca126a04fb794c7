"""Give the records of a finished corpus the labels of a gold file, without changing their tokens."""

from collections.abc import Sequence
from dataclasses import replace

from allennlp_multisource.corpus.corpus import Corpus
from allennlp_multisource.corpus.merging.index import Index
from allennlp_multisource.corpus.merging.matching import match_file
from allennlp_multisource.corpus.merging.projecting import project_labels
from allennlp_multisource.corpus.merging.texts import Text
from allennlp_multisource.corpus.options import ReadOptions
from allennlp_multisource.documents.findings import Findings
from allennlp_multisource.documents.model import Document
from allennlp_multisource.documents.record import Record
from allennlp_multisource.documents.task import Task


def labels_onto(
    records: Sequence[Record],
    corpus: Corpus,
    gold: Sequence[Document],
    options: ReadOptions,
    findings: Findings,
) -> tuple[list[Document], list[Document]]:
    """Match a gold file's documents to some records of a corpus, as merging matches a correction.

    Returns a document for each record, with whatever labels gold gives it, and the gold that matched none.
    """
    task = corpus.task if corpus.task.classifies else Task.TAGS
    index = Index()
    index.rows = [Text(replace(record.as_document(), task=task), record) for record in records]
    index.add(index.rows)
    texts = match_file(gold, index, True, options.language, findings)
    project_labels((text for text in texts if text.matches), corpus.scheme, findings)
    return [text.document for text in index.rows], [text.document for text in texts if not text.matches]
