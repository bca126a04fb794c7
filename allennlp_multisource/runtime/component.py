"""An exported model as a component of a spaCy pipeline."""

import json
from collections.abc import Iterable, Iterator
from itertools import pairwise
from pathlib import Path
from typing import Any, Optional

import spacy
from spacy.parts_of_speech import IDS as UNIVERSAL_TAGS
from spacy.scorer import Scorer
from spacy.tokens import Doc, Span, SpanGroup

from .exported import load
from .network import MANIFEST
from .results import Prediction
from .schemes import Scheme

SPANS_KEY = "sc"
"""Where spaCy's own tools look for spans that may overlap."""
_ASSIGNED = {
    "tagger": ["doc.ents", "token.ent_iob", "token.ent_type", "doc.spans"],
    "span finder": ["doc.spans"],
    "segmenter": [],
}
"""What spaCy is told that the component sets, for each task but classification."""


class Component:
    """Sets entities, tags or categories on a spaCy document's own tokens. A segmenter makes new tokens.

    Entities that the pipeline has set already, and blocked tokens, stay as they are. All the spans that the
    model found are also in `doc.spans[name]`, with their confidences in its `attrs["scores"]`.
    """

    def __init__(self, folder: Path, name: str, domain: Optional[str], threads: Optional[int]) -> None:
        self.name, self.model = name, load(folder, domain=domain, threads=threads)

    @property
    def labels(self) -> tuple[str, ...]:
        return tuple(self.model.labels)

    def score(self, examples: Iterable[Any], **options: Any) -> dict[str, Any]:
        """Return the scores that `nlp.evaluate` reports, under spaCy's own names for them."""
        if self.model.classifies:
            return Scorer.score_cats(examples, "cats", labels=self.labels, multi_label=not self.model.is_flat)
        if not self.model.is_flat:
            return Scorer.score_spans(
                examples,
                f"spans_{SPANS_KEY}",
                getter=lambda document, _: document.spans.get(SPANS_KEY, []),
                allow_overlap=True,
            )
        if self.model.space.scheme is Scheme.BIO:
            return Scorer.score_spans(examples, "ents")
        if self.model.space.scheme is Scheme.PLAIN:
            return Scorer.score_token_attr(examples, "tag")
        return Scorer.score_tokenization(examples)

    def __call__(self, document: Doc) -> Doc:
        return next(self.pipe([document]))

    def pipe(self, documents: Iterable[Doc], batch_size: int = 1000) -> Iterator[Doc]:
        """Yield each document with the model's answer set on it. This is much faster than a call for each."""
        model = self.model
        for batch in spacy.util.minibatch(documents, batch_size):
            texts = [document.text for document in batch]
            if model.classifies:
                for document, answer in zip(batch, model.tag(texts), strict=True):
                    document.cats.update(answer["probabilities"])
            elif model.space.scheme is Scheme.BIES:
                batch = list(map(_segmented, batch, model.tag(texts)))
            else:
                self._tag(model, batch, texts)
            yield from batch

    def _tag(self, model: Any, documents: list[Doc], texts: list[str]) -> None:
        """Tag the documents' own tokens by sentence, and store the spans where spaCy expects them.

        All spans go to `doc.spans[name]`. Those that may overlap also go to the group that spaCy's `spancat`
        uses, entities to `doc.ents`, and plain tags to the tokens.
        """
        sentences: list[tuple[int, list[Any]]] = []
        for number, (document, text) in enumerate(zip(documents, texts, strict=True)):
            tokens = [token for token in document if not token.is_space]
            cuts = model.splitting.cuts(text, [(token.idx, token.idx + len(token)) for token in tokens])
            sentences += [(number, tokens[start:end]) for start, end in pairwise([0, *cuts, len(tokens)])]
        answers = model.tag([[token.text for token in own] for _, own in sentences])
        found: list[list[tuple[Span, float]]] = [[] for _ in documents]
        for (number, tokens), answer in zip(sentences, answers, strict=True):
            for span in answer["spans"]:
                start, end = tokens[span["token_start"]].i, tokens[span["token_end"] - 1].i + 1
                found[number].append((Span(documents[number], start, end, span["label"]), span["confidence"]))
        for document, own in zip(documents, found, strict=True):
            spans, scores = [span for span, _ in own], [score for _, score in own]
            document.spans[self.name] = SpanGroup(
                document, name=self.name, attrs={"scores": scores}, spans=spans
            )
            if not model.is_flat:
                document.spans[SPANS_KEY] = document.spans[self.name].copy()
            elif model.space.scheme is Scheme.BIO:
                _add_entities(document, spans)
            else:
                self._set_tags(spans)

    def _set_tags(self, spans: list[Span]) -> None:
        """Set each token's tag, and its part of speech too if all the model's tags are universal ones."""
        universal = UNIVERSAL_TAGS.keys() >= set(self.model.predicted_tags)
        for span in spans:
            span[0].tag_ = span.label_
            if universal:
                span[0].pos_ = span.label_


def _add_entities(document: Doc, spans: list[Span]) -> None:
    """Add those spans to a document's entities that touch none of its own, and no blocked token.

    spaCy marks a blocked token as the beginning of an entity without a type.
    """
    free = [span for span in spans if not any(token.ent_iob_ == "B" or token.ent_type for token in span)]
    untyped = [token.i for token in document if token.ent_iob_ == "B" and not token.ent_type]
    document.set_ents([*document.ents, *free], blocked=[document[index : index + 1] for index in untyped])


def _segmented(document: Doc, answer: Prediction) -> Doc:
    """Return a new document of the same text, whose tokens are the segmenter's words."""
    words = [span["text"] for span in answer["spans"]] if "spans" in answer else answer["words"]
    segmented = Doc(document.vocab, *spacy.util.get_words_and_spaces(words, document.text))
    segmented.user_data, segmented._context = document.user_data, document._context
    return segmented


def register(factory: str, folder: Path) -> Any:
    """Let `nlp.add_pipe(factory)` work, and return the function that an entry point names."""

    def make(nlp: Any, name: str, domain: Optional[str], threads: Optional[int]) -> Component:
        return Component(folder, name, domain, threads)

    task = json.loads((folder / MANIFEST).read_bytes())["task"]
    return spacy.Language.factory(
        factory,
        default_config={"domain": None, "threads": None},
        assigns=["doc.cats"] if "classifier" in task else _ASSIGNED[task],
        retokenizes=task == "segmenter",
        func=make,
    )


def pipeline(factory: str, meta: Path, vocab: Any, config: Any, **switches: Any) -> Any:
    """Return a blank pipeline with the model as its one component. The arguments are `spacy.load`'s."""
    described = json.loads(meta.read_bytes())
    blank = spacy.blank(described["lang"]).config
    ours = {"nlp": {"pipeline": [factory]}, "components": {factory: {"factory": factory}}}
    settings = blank.merge(ours).merge(spacy.util.dot_to_dict(spacy.util.dict_to_dot(config)))
    return spacy.util.load_model_from_config(
        settings, meta=described, vocab=vocab, auto_fill=True, **switches
    )
