"""The records to label again, with the consensus filled in, as a file that an annotation tool imports."""

from allennlp_multisource.corpus.corpus import Corpus
from allennlp_multisource.corpus.writers.tools import Suggestion, tasks_file
from allennlp_multisource.documents.record import Record
from allennlp_multisource.reports.data import RecordCard, Report


def relabel_file(report: Report, target: str) -> bytes:
    """`target` is one of `tasks.TOOLS`."""

    def task(card: RecordCard) -> Suggestion:
        tags = report.scheme.tags(card.consensus, len(card.tokens or [card.text]))
        record = Record(card.tokens, list(tags), id=card.id, text=card.text, offsets=card.offsets)
        return Suggestion(record, card.number, {"doubt": card.score or 0.0})

    corpus = report.corpus or Corpus([], report.scheme)
    return tasks_file([task(card) for card in report.relabel], target, corpus, f"consensus ({report.method})")
