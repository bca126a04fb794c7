"""The native JSON Lines: a record a line, with tags, character spans or a document's label."""

from collections.abc import Iterable
from itertools import chain
from typing import Any, Optional

from allennlp_multisource.corpus.formats.abstentions import without_abstentions
from allennlp_multisource.corpus.formats.answers import gather, tagged
from allennlp_multisource.corpus.formats.base import Format, OpenFile
from allennlp_multisource.corpus.formats.columns import UNKNOWN, role_of
from allennlp_multisource.corpus.formats.entries import convert_objects, first_objects, is_json
from allennlp_multisource.corpus.formats.fields import all_columns, report_unread
from allennlp_multisource.corpus.formats.json_values import (
    Object,
    classes,
    expect,
    first_of,
    is_strings,
    mark,
    name,
    whole_number,
)
from allennlp_multisource.corpus.formats.native_keys import native_keys
from allennlp_multisource.corpus.formats.offsets import check_offsets, locate_tokens, set_tokens
from allennlp_multisource.corpus.formats.parallel import settle_columns
from allennlp_multisource.corpus.formats.shapes import Shape, shape_of
from allennlp_multisource.corpus.formats.text import unlabelled_sentence
from allennlp_multisource.documents.findings import Unusable, listed, shown
from allennlp_multisource.documents.model import Annotation, Document, Span
from allennlp_multisource.documents.record import Tags
from allennlp_multisource.documents.scopes import Scope
from allennlp_multisource.documents.task import Task
from allennlp_multisource.runtime.tokenizing import Offsets


def _parse(opened: OpenFile) -> Iterable[Document]:
    renamed, annotators = native_keys(opened)
    words = [
        key
        for key, values in all_columns(opened).items()
        if role_of(key) == "token" and isinstance(values[0], str)
    ]
    if words and not {"tokens", "text"} & set(renamed.values()):
        message = f"each record is one token (`{words[0]}`). Save such a table as CSV, or list the `tokens`."
        raise Unusable("unknown format", opened.at(1), message)

    # An empty list is no spans, unless other lists hold classes.
    by_sources = [each for each in all_columns(opened).get("annotations", ()) if isinstance(each, dict)]
    answers = chain(
        *(each.values() for each in by_sources), *map(all_columns(opened).__getitem__, annotators)
    )
    of_classes = "labels" in renamed.values() or (
        "tokens" not in renamed.values() and any(each and is_strings(each) for each in answers)
    )

    def convert(given: Object, where: str) -> Optional[Document]:
        item = {renamed[key]: value for key, value in given.items() if key in renamed and value is not None}
        if not item.keys() & {"tokens", "text", "sentence", "features"}:
            raise Unusable(
                "wrong JSON value",
                where,
                "a record needs `tokens`, `text`, `sentence` or `features`, and this has "
                f"{listed(list(given)) or 'no keys'}. Name the key that holds the text (--text-field).",
            )
        if annotators:
            item["annotations"] = {key: given.get(key) for key in annotators}
        result = _item(item, of_classes, where, opened)
        if result is not None:
            result.id = name(item.get("id"), "`id`", where)
            result.domain = name(item.get("domain"), "`domain`", where)
            for source, scope in _scopes(item, where).items():
                if annotation := result.reference if source is None else result.annotations.get(source):
                    annotation.scope = scope
            if result.reference:
                _add_consensus(item, result.reference)
            if annotator := name(item.get("annotator"), "the annotator", where):
                result.credit(annotator)
        return result

    if opened.text.startswith("{") and "\n{" in opened.text:
        _ = opened.lines  # refuses a line above the limit
    items = list(filter(None, convert_objects(opened, convert)))
    labelled = any(item.is_labelled for item in items)
    if all(each is True for each in all_columns(opened).get("checked", [False])):  # saved from a report
        opened.findings.finished |= {opened.file.path, opened.file.owner}
    if items:  # `tag` writes each record's spans beside its tags
        report_unread(
            [*renamed, *annotators, "checked", "spans" if "tags" in renamed else None], labelled, opened
        )
    if annotators or any(-1 in by_source.values() for by_source in by_sources):
        items = without_abstentions(items, opened)
    if annotators and not any(
        isinstance(all_columns(opened)[key][0], list)
        for key in annotators
        if "tokens" not in renamed.values()
    ):
        items = settle_columns(items, opened)
    if "annotator" not in renamed.values():
        return items
    ids = [item.id for item in items]  # if none repeats, they may only number the answers
    return gather(items, opened.findings, by_id=len(set(ids)) < len(ids))


def _item(item: Object, of_classes: bool, where: str, opened: OpenFile) -> Optional[Document]:
    annotations = item.get("annotations") or {}
    if not isinstance(annotations, dict):
        message = f'`annotations` is {shown(annotations)}. Give labels by annotator: {{"kim": "good"}}.'
        raise Unusable("wrong JSON value", where, message)
    text, tokens, tags, spans = (
        first_of(item, "text", "sentence"),
        *map(item.get, ("tokens", "tags", "spans")),
    )
    if spans is None and annotations.keys() == {"entities"}:  # as spaCy calls them
        spans = annotations
    if isinstance(spans, dict):
        annotations, spans = (
            ({}, spans["entities"]) if "entities" in spans else ({**annotations, **spans}, None)
        )
    annotations = {source.strip(): labels for source, labels in annotations.items() if labels is not None}
    if text is not None:
        expect(text, str, "`text`", where)
    if isinstance(tags, str):
        tags, tokens = tags.split(), tokens or (text or "").split()
    elif tags is not None and tokens is None:
        tokens = (text or "").split()
    lists = [labels for labels in annotations.values() if isinstance(labels, list)]
    has_spans = not of_classes and any(not labels or isinstance(labels[0], (list, dict)) for labels in lists)
    if text is None and tokens is not None and tags is None and (spans is not None or has_spans):
        text = _text_of(_tokens(tokens, where), item.get("offsets"), [spans, *lists], where)
    if text is not None and tags is None and (spans is not None or has_spans):
        document = Document(text, Task.SPANS, origin=where)
        for source, labels in [(None, spans), *annotations.items()]:
            if labels is not None:
                document.set_labels(source, Annotation.of_spans(_marks(labels, text, where, opened)))
        if tokens is not None:
            tokens = _tokens(tokens, where, text)
            set_tokens(
                document,
                _offsets(item.get("offsets"), tokens, text, where) or locate_tokens(tokens, text, where),
            )
        return document
    if tokens is not None:
        if item.get("label") is not None or (spans and tags is None):
            message = (
                "tokens take a tag each, and a class or spans go with `text`. "
                "Add the text, or name the key that holds the tags (--label-field)."
            )
            raise Unusable("wrong JSON value", where, message)
        return _sentence(
            _tokens(tokens, where, text or ""), tags, annotations, text, item.get("offsets"), where, opened
        )
    if any(labels and shape_of([labels]) is Shape.ENTITY_TAGS for labels in lists):
        raise Unusable("wrong JSON value", where, "there are tags but no `tokens`. Add them.")
    label = first_of(item, "labels", "label")
    if "sentence" in item and "text" not in item and label is None and not annotations:
        return unlabelled_sentence(item["sentence"], where, opened)
    document = Document(text, features=_features(item.get("features"), where), origin=where)
    for source, value in [(None, label), *annotations.items()]:
        if (names := classes(value, where)) or isinstance(value, (list, dict)):
            document.set_labels(source, Annotation(classes=names))
    if lists or item.get("labels") == [] or ("labels" in item and "probabilities" in item):
        document.task = Task.CLASSES
    elif document.is_labelled or text is None:
        document.task = Task.CLASS
    return document


def _text_of(tokens: list[str], offsets: Any, spans: list[Any], where: str) -> Optional[str]:
    """The text that character spans count in, for a record that has only tokens.

    Without `offsets`, the spans must quote their text, since they might otherwise count tokens.
    """
    if places := _offsets(offsets, tokens, None, where):
        text = ""
        for token, (start, _) in zip(tokens, places, strict=True):
            text += " " * min(start - len(text), 1000) + token
        return text
    listed_spans = [span for each in spans if isinstance(each, list) for span in each]
    quoted = all(isinstance(span, dict) and "text" in span for span in listed_spans)
    return " ".join(tokens) if quoted and tokens else None


def _add_consensus(item: Object, annotation: Annotation) -> None:
    """Keep what a consensus says about its labels. Other programs use these keys for values of their own."""
    confidences, sources, probabilities = map(item.get, ("confidences", "sources", "probabilities"))
    if isinstance(confidences, list) and set(map(type, confidences)) <= {int, float}:
        annotation.confidences = confidences
    if isinstance(sources, list) and all(map(is_strings, sources)):
        annotation.given_by = sources
    if isinstance(probabilities, dict) and set(map(type, probabilities.values())) <= {int, float}:
        annotation.probabilities = probabilities


def _scopes(item: Object, where: str) -> dict[Optional[str], Scope]:
    given = {None: item.get("scope"), **expect(item.get("scopes") or {}, dict, "`scopes`", where)}
    try:
        # Other tools use the key `scope` for a plain value of their own.
        return {source: Scope.from_json(value) for source, value in given.items() if isinstance(value, dict)}
    except ValueError as error:
        message = f'{shown(error.args[0])} is no scope. Write one as in {{"knows": ["PER", "LOC"]}}.'
        raise Unusable("wrong JSON value", where, message) from None


def _tokens(tokens: Any, where: str, text: str = "") -> list[str]:
    """Strings, or objects as spaCy and Prodigy write them."""

    def word(token: Any) -> str:
        if isinstance(token, dict) and "text" not in token:
            start, end = (whole_number(token.get(key), f"a token's {key}", where) for key in ("start", "end"))
            return text[start:end]
        return expect(token["text"] if isinstance(token, dict) else token, str, "each token", where)

    return [
        token if isinstance(token, str) else word(token) for token in expect(tokens, list, "`tokens`", where)
    ]


def _sentence(
    tokens: list[str],
    tags: Any,
    annotations: Object,
    text: Optional[str],
    offsets: Any,
    where: str,
    opened: OpenFile,
) -> Optional[Document]:
    def labelling(values: Any, what: str) -> Tags:
        if len(expect(values, list, what, where)) != len(tokens):
            raise Unusable(
                "wrong number of tags",
                where,
                f"{what} has {len(values)} tags for {len(tokens)} tokens. "
                "Give each token one, or null if it is unknown.",
            )
        try:
            distinct = set(values)
        except TypeError:  # a list or an object, which `name` refuses
            distinct = values
        names = [None if value == UNKNOWN else name(value, "each tag", where) for value in distinct]
        return list(map(dict(zip(distinct, names, strict=True)).get, values))

    document = tagged(tokens, None if tags is None else labelling(tags, "`tags`"), where)
    for annotator, values in annotations.items():
        document.annotations[annotator] = Annotation(tags=labelling(values, f"annotator {shown(annotator)}"))
    document.text, document.offsets = text, _offsets(offsets, tokens, text, where)
    if not tokens:
        opened.findings.warn("empty text", where, "there are no tokens, so the record was left out.")
        return None
    return document


def _offsets(given: Any, tokens: list[str], text: Optional[str], where: str) -> Optional[Offsets]:
    if given is None:
        return None
    pairs = [
        expect(pair, list, "each of `offsets`", where) for pair in expect(given, list, "`offsets`", where)
    ]
    numbers = [[whole_number(number, "an offset", where) for number in pair] for pair in pairs]
    offsets = [(pair[0], pair[1]) for pair in numbers if len(pair) == 2 and 0 <= pair[0] <= pair[1]]
    fits = text is None or [text[start:end] for start, end in offsets] == tokens
    if not fits or not len(offsets) == len(pairs) == len(tokens):
        message = "`offsets` must give [start, end] for each token, so that text[start:end] is the token."
        raise Unusable("wrong offsets", where, message)
    return offsets


def _marks(spans: Any, text: str, where: str, opened: OpenFile) -> list[Span]:
    marks = [mark(span, where) for span in expect(spans, list, "a list of spans", where)]
    return check_offsets(text, marks, opened.findings)


def _features(features: Any, where: str) -> Optional[dict[str, float]]:
    if features is not None:
        for feature, count in expect(features, dict, "`features`", where).items():
            if not isinstance(count, (int, float)) or not abs(count) < 1e38:
                message = f"the count of {shown(feature)} is {shown(count)}. Give a finite number."
                raise Unusable("wrong JSON value", where, message)
    return features


FORMAT = Format("jsonl", lambda opened: is_json(opened) or bool(first_objects(opened)), _parse)
