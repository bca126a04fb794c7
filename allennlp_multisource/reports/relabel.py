"""The records to label again, with the consensus filled in, as a file that an annotation tool imports."""

from allennlp_multisource.corpus.corpus import Corpus
from allennlp_multisource.corpus.writers.tools import Suggestion, tasks_file
from allennlp_multisource.documents.record import Record
from allennlp_multisource.documents.span_sets import SpanSet
from allennlp_multisource.reports.data import RecordCard, Report


def relabel_file(report: Report, target: str) -> bytes:
    """`target` is one of `writers.tools.TOOLS`."""
    corpus = report.corpus or Corpus([], report.scheme)

    def task(card: RecordCard) -> Suggestion:
        record = Record(
            card.tokens, id=card.id, text=card.text, offsets=card.offsets, spans=SpanSet.of(card.consensus)
        )
        record.span_annotations = {
            name: SpanSet.of(each.spans, frozenset(each.unknown))
            for each in card.labellings
            for name in each.names
        }
        return Suggestion(
            record.with_tags(report.scheme) if corpus.task.is_flat else record,
            card.number,
            {"doubt": card.score or 0.0},
        )

    return tasks_file([task(card) for card in report.relabel], target, corpus, f"consensus ({report.method})")
