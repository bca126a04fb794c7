"""A record's text, in the form that a kind of label needs."""

from collections.abc import Sequence

from allennlp_multisource.corpus.predicted import as_one_text
from allennlp_multisource.documents.record import Record
from allennlp_multisource.errors import InputError
from allennlp_multisource.runtime.requests import whole_text
from allennlp_multisource.runtime.schemes import Scheme
from allennlp_multisource.runtime.tagging import Sentence
from allennlp_multisource.runtime.tokenizing import is_unspaced


def _as_sentence(record: Record, scheme: Scheme, language: str) -> Record:
    """Without labels, and with its own tokens if it has any. Segmentation takes characters."""
    record = record.without_labels()
    if record.tokens is not None and (scheme is not Scheme.BIES or set(map(len, record.tokens)) <= {1}):
        return record
    if record.tokens is None and record.text is None:
        raise InputError(f"{record.origin}: this has counts of features and no text to tag. Give the text.")
    record.tokens, record.text, record.offsets = Sentence.of(whole_text(record), scheme, language)
    return record


def ready_to_label(
    records: Sequence[Record], scheme: Scheme, classifies: bool, language: str
) -> list[Record]:
    """Each record without its labels, as a document to classify or a sentence to tag."""
    if classifies:
        return list(map(as_one_text, records))
    sentences = [_as_sentence(record, scheme, language) for record in records]
    _check_language(sentences, language)
    return sentences


def _check_language(sentences: Sequence[Record], language: str) -> None:
    """English rules take a whole Chinese clause for one token, in which nothing could be found."""
    clauses = [
        record
        for record in sentences
        if record.offsets
        and not whole_text(record).isascii()
        and _is_clause(max(record.tokens or [""], key=len))
    ]
    if language == "en" and 5 * len(clauses) > len(sentences):
        raise InputError(
            f"{clauses[0].origin}: this script has no spaces between words. Add --language zh, which makes "
            "each character a token and serves any such script."
        )


def _is_clause(token: str) -> bool:
    return len(token) > 4 and is_unspaced(token)
