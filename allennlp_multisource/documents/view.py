"""From documents to the rows of `Labels`: tokens and sentences are made here, last and in one place."""

from bisect import bisect_left
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from functools import lru_cache
from itertools import pairwise
from sys import intern
from typing import Any, Optional

from allennlp_multisource.documents.aligning import TokenisedText
from allennlp_multisource.documents.findings import Findings, Unusable
from allennlp_multisource.documents.model import WORD, Document, Evidence, Span
from allennlp_multisource.documents.record import Row
from allennlp_multisource.documents.span_sets import SpanSet
from allennlp_multisource.documents.task import Task
from allennlp_multisource.documents.text import Address
from allennlp_multisource.runtime.schemes import Scheme, TokenSpan
from allennlp_multisource.runtime.tokenizing import characters, is_unspaced, sentence_starts, tokenize

_LONGEST_PIECE = 500
"""Text with no sentence end is cut after this many tokens, where no span is cut."""
_LONGEST_REPEATED = 1_000
"""A field with more characters, such as a copy of the whole text, goes with the first sentence only."""


@dataclass(frozen=True, kw_only=True)
class ViewOptions:
    """How a text with character spans becomes tokens and sentences. The defaults change no label."""

    language: str = "en"
    """The blank spaCy pipeline that tokenises raw text."""
    inside_token: str = "split"
    """For a span that starts or ends inside a token: `split` the token, `expand` the span or make it
    `unknown`."""
    overlaps: str = "keep"
    """For one source's overlapping spans: `keep` them all, keep the `longest` or `shortest`, or `error`."""
    split_above: int = 64
    """A text with character spans is split into sentences if it has more tokens than this."""


@dataclass(frozen=True)
class View:
    """Makes the rows of one corpus, which all have one scheme.

    >>> from allennlp_multisource.documents.labels import Labels
    >>> from allennlp_multisource.documents.model import Annotation
    >>> spans = Annotation(spans=(Span(3, 11, "LOC"),))
    >>> document = Document("In New York", Task.SPANS, {"kim": spans})
    >>> rows = View(Scheme.BIO, ViewOptions(), Findings(strict=True)).rows(document)
    >>> [record] = Labels.of_rows(rows, Scheme.BIO)
    >>> record.tokens, record.annotations
    (['In', 'New', 'York'], {'kim': ['O', 'B-LOC', 'I-LOC']})
    """

    scheme: Scheme
    options: ViewOptions
    findings: Findings

    def check_language(self, documents: Iterable[Document]) -> None:
        """Report an error if many labelled texts are in a script without spaces, and the language is `en`.

        English rules take a whole Chinese clause for one token, which no model could learn from.
        """
        if self.options.language != "en" or self.scheme is Scheme.BIES:
            return
        raw = [each for each in documents if each.task is Task.SPANS and not each.offsets]
        marked = [each for each in raw if any(labels.spans for _, labels in each.labellings())]
        unspaced = [each for each in marked if is_unspaced((each.text or "")[:200])]
        if 5 * len(unspaced) > len(marked):
            message = (
                "this script has no spaces between words, so it cannot be tokenised as English. Set "
                "`language`: --language zh makes each character a token, and serves any such script."
            )
            self.findings.error("text in another script", unspaced[0].origin, message)

    def rows(self, document: Document, number: int = 1) -> list[Row]:
        """Return a document as one row, or as one a sentence. `number` stands in for a missing id."""
        if document.task is Task.SPANS:
            return list(self._sentences(document, number))
        if not document.is_labelled:
            return [(document, [])]
        answers = [
            (source, each.scope, SpanSet.of_classes(each.classes) if each.tags is None else each.tags)
            for source, each in document.labellings()
        ]
        bare = document.without_labels()
        if own := document.reference:
            bare.evidence = Evidence(own.confidences, own.given_by, own.probabilities, own.score)
        return [(bare, answers)]

    def _sentences(self, document: Document, number: int) -> Iterator[Row]:
        """Yield the rows of a text with character spans. An empty text is a row without tokens or answers.

        The text is tokenised, each source's spans are moved onto the tokens, and it is then cut into
        sentences where no span is in the way. A source that saw no token of a sentence has no answer in that
        row.
        """
        tokenised, options = self._tokenise(document), self.options
        scopes = {source: each.scope for source, each in document.labellings()}
        aligned = {
            source: tokenised.align(each, options.overlaps, options.inside_token, self.findings)
            for source, each in document.labellings()
        }
        marked = (tokens for spans, _ in aligned.values() for tokens, _ in spans)
        cuts = [] if document.offsets else self._sentence_breaks(tokenised, marked)
        for tokens, sentence in split_sentences(document.without_labels(), tokenised, cuts, number):
            answers = []
            for source, (spans, unknown) in aligned.items():
                inside = spans_among(spans, tokens)
                unseen = (
                    frozenset(token - tokens.start for token in tokens if token in unknown)
                    if unknown
                    else frozenset()
                )
                if len(unseen) < len(tokens):  # else the source did not see this sentence
                    answer = self._in_scheme(SpanSet(tuple(inside), unseen), sentence)
                    answers.append((source, scopes[source], answer))
                    _store_evidence(sentence, source, inside)
            yield sentence, answers

    def _tokenise(self, document: Document) -> TokenisedText:
        """Return a text with its tokens: those that its file gave, or else those of the language's rules."""
        text, offsets = document.text or "", document.offsets
        if not offsets and self.scheme is Scheme.BIES:
            offsets = characters(text)
        elif not offsets:
            if self.options.language == "en" and is_unspaced(text[:200]):
                message = "this script has no spaces between words. Set `language` (--language zh)."
                self.findings.warn("text in another script tokenised as English", document.origin, message)
            self.findings.note(f"Text was tokenised by spaCy's blank pipeline for {self.options.language!r}")
            offsets = tokenize(text, self.options.language)
        tokenised = TokenisedText(text, offsets, document.origin)
        if self.options.inside_token != "split":
            return tokenised
        spans = (span for _, annotation in document.labellings() for span in annotation.spans)
        return tokenised.split_at(spans, self.findings)

    def _in_scheme(self, answer: SpanSet, sentence: Document) -> Any:
        """Return entities as they are, and words or plain tags as a row of tags. The two cannot be mixed."""
        if self.scheme is Scheme.BIO:
            return answer
        length = len(sentence.tokens or ())
        if self.scheme is Scheme.BIES:
            has_entities = any(span.label != WORD for span in answer.spans)
        else:  # plain tags leave no token out
            has_entities = sum(end - start for start, end, _ in answer.spans) + len(answer.unknown) < length
        if has_entities:
            message = f"this text has entities, and the input's tags are {self.scheme.value}."
            raise Unusable("spans among other tags", sentence.origin, f"{message} Read the two apart.")
        return answer if answer.has_overlaps else answer.tags(self.scheme, length)

    def _sentence_breaks(self, tokenised: TokenisedText, spans: Iterable[TokenSpan]) -> list[int]:
        """Return the tokens at which a long text is cut into sentences. None lies inside anyone's span."""
        if len(tokenised.offsets) <= self.options.split_above:
            return []
        starts = sentence_starts(tokenised.text, tokenised.offsets, self.options.language)
        inside = {token for start, end, _ in spans for token in range(start + 1, end)}
        cuts = [0]
        for token in range(1, len(tokenised.offsets)):
            if token not in inside and (token in starts or token - cuts[-1] >= _LONGEST_PIECE):
                cuts.append(token)
        self.findings.count("Long texts split into sentences, with ids of the form id@offset", len(cuts) > 1)
        return cuts[1:]


def split_sentences(
    whole: Document, tokenised: TokenisedText, cuts: list[int], number: int
) -> Iterator[tuple[range, Document]]:
    """Yield each sentence of a text, after the range of its tokens. Without `cuts` it is the text itself.

    `cuts` are the tokens that start a new sentence. A sentence's id is the text's, or else `number`, with its
    offset after an `@`. It remembers the white space that follows it, so that the text can be put together
    again. Only the first sentence has the long fields.
    """
    text, offsets = tokenised.text, tokenised.offsets
    brief = {name: cell for name, cell in (whole.fields or {}).items() if len(str(cell)) <= _LONGEST_REPEATED}
    for first, last in pairwise([0, *cuts, len(offsets)]):
        places = offsets[first:last]
        start, end = (places[0][0], places[-1][1]) if cuts else (0, len(text))
        sentence = replace(
            whole,
            text=text[start:end],
            task=Task.TAGS,
            tokens=[intern(text[left:right]) for left, right in places],
            offsets=[_place(left - start, right - start) for left, right in places],
            fields=brief if first else whole.fields,
        )
        if cuts:
            sentence.id, sentence.whole, sentence.texts = f"{whole.id or number}@{start}", whole, None
            if last == len(offsets):
                sentence.after = text[end:] or None
            elif (gap := text[end : offsets[last][0]]) != " ":
                sentence.after = gap or None
        yield range(first, last), sentence


def spans_among(spans: list[tuple[TokenSpan, Any]], tokens: range) -> dict[TokenSpan, Any]:
    """Return those of some sorted spans that begin among `tokens`, counted from the first of these."""
    shift = tokens.start
    own = spans[bisect_left(spans, ((shift,),)) : bisect_left(spans, ((tokens.stop,),))]
    return {TokenSpan(start - shift, end - shift, label): span for (start, end, label), span in own}


@lru_cache(maxsize=2**14)
def _place(start: int, end: int) -> tuple[int, int]:
    """Return one shared tuple for these offsets, since a new one for each token outweighs the text."""
    return start, end


def _store_evidence(sentence: Document, source: Optional[str], spans: dict[TokenSpan, Span]) -> None:
    """Keep what a source's spans in a sentence have beside their edges and labels.

    That is their `Details`, and for a consensus their confidences and sources, if all of them have those.
    """
    for (first, last, label), span in spans.items():
        if span.details and (offsets := sentence.offsets):
            shift = Address.of(sentence.id or "").start or 0
            span.details.place = shift + offsets[first][0], shift + offsets[last - 1][1], label
            details = {**sentence.evidence.details, (source, first, last, label): span.details}
            sentence.evidence = sentence.evidence._replace(details=details)
    if source is None:
        confidences, given_by = (_if_complete(spans.values(), name) for name in ("confidence", "sources"))
        sentence.evidence = sentence.evidence._replace(confidences=confidences, given_by=given_by)


def _if_complete(spans: Iterable[Span], name: str) -> Any:
    """Return one field of each span, or `None` if there is no span or any lacks it."""
    values = [getattr(span, name) for span in spans]
    return values if values and None not in values else None
