"""A record's text, in the form that a labeller reads."""

from collections.abc import Iterator, Sequence

from allennlp_multisource.corpus.predicted import as_one_text
from allennlp_multisource.documents.record import Record
from allennlp_multisource.errors import InputError
from allennlp_multisource.runtime.requests import whole_text
from allennlp_multisource.runtime.schemes import Scheme
from allennlp_multisource.runtime.tagging import Sentence
from allennlp_multisource.runtime.tokenizing import is_unspaced

_SAMPLE_SIZE = 100


def ready_to_label(
    records: Sequence[Record], scheme: Scheme, classifies: bool, language: str
) -> Iterator[Record]:
    """Return copies of the records without labels, each of which is made when it is asked for.

    Each is one whole text for a labeller that `classifies`, and has tokens for any other. Raises
    `InputError` at once if the text needs another `language` to be tokenised.
    """
    if classifies:
        return map(as_one_text, records)
    evenly_spread = range(0, len(records), len(records) // _SAMPLE_SIZE or 1)
    _check_language([_as_sentence(records[index], scheme, language) for index in evenly_spread], language)
    return (_as_sentence(record, scheme, language) for record in records)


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


def _check_language(sentences: Sequence[Record], language: str) -> None:
    """Refuse text without spaces that was tokenised as English, which takes a whole clause for one token."""
    with_clause = [each for each in sentences if each.offsets and any(map(_is_clause, each.tokens or ()))]
    if language == "en" and 5 * len(with_clause) > len(sentences):
        raise InputError(
            f"{with_clause[0].origin}: this script has no spaces between words. Add --language zh, which "
            "makes each character a token and serves any such script."
        )


def _is_clause(token: str) -> bool:
    return len(token) > 4 and is_unspaced(token)
