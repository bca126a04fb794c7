"""A record's text, in the form that a kind of label needs."""

from collections.abc import Iterable, Sequence

from allennlp_multisource.corpus.predicted import as_one_text
from allennlp_multisource.documents.record import Record
from allennlp_multisource.errors import InputError
from allennlp_multisource.runtime.requests import whole_text
from allennlp_multisource.runtime.schemes import Scheme
from allennlp_multisource.runtime.tagging import Sentence
from allennlp_multisource.runtime.tokenizing import is_unspaced


def _as_sentence(record: Record, scheme: Scheme, language: str) -> Record:
    """Return a copy of a record without labels, and with tokens: its own if it has any, and else spaCy's.

    A segmenter's tokens are characters.
    """
    record = record.without_labels()
    if record.tokens is not None and (scheme is not Scheme.BIES or set(map(len, record.tokens)) <= {1}):
        return record
    if record.tokens is None and record.text is None:
        raise InputError(f"{record.origin}: this has counts of features and no text to tag. Give the text.")
    record.tokens, record.text, record.offsets = Sentence.of(whole_text(record), scheme, language)
    return record


def ready_to_label(
    records: Iterable[Record], scheme: Scheme, classifies: bool, language: str
) -> list[Record]:
    """Return copies of the records without labels, in the form that a labeller reads.

    That is one whole text for a labeller that `classifies`, and tokens for any other. Raises `InputError` if
    the text needs another `language` to be tokenised.
    """
    if classifies:
        return list(map(as_one_text, records))
    sentences = [_as_sentence(record, scheme, language) for record in records]
    _check_language(sentences, language)
    return sentences


def _check_language(sentences: Sequence[Record], language: str) -> None:
    """Refuse text without spaces that was tokenised as English, which takes a whole clause for one token."""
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
