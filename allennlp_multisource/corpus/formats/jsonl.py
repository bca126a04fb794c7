"""The native JSON Lines: a record a line, with tags, character spans or a document's label."""

from collections.abc import Iterable
from typing import Any, Optional

from allennlp_multisource.corpus.alignment import Mark, MarkedText
from allennlp_multisource.corpus.formats.answers import gather
from allennlp_multisource.corpus.formats.base import Format, Item, OpenFile
from allennlp_multisource.corpus.formats.columns import role_of
from allennlp_multisource.corpus.formats.entries import convert_objects, first_objects, is_json
from allennlp_multisource.corpus.formats.fields import all_columns, report_unread
from allennlp_multisource.corpus.formats.json_values import (
    Object,
    expect,
    first_of,
    mark,
    name,
    one_class,
    whole_number,
)
from allennlp_multisource.corpus.formats.native_keys import native_keys
from allennlp_multisource.corpus.formats.offsets import check_offsets, locate_tokens
from allennlp_multisource.corpus.formats.text import unlabelled_sentence
from allennlp_multisource.corpus.merging.merging import credit
from allennlp_multisource.documents.findings import Unusable, listed, shown
from allennlp_multisource.documents.record import Record, Tags
from allennlp_multisource.documents.scopes import Scope


def _parse(opened: OpenFile) -> Iterable[Item]:
    renamed, annotators = native_keys(opened)
    words = [
        key
        for key, values in all_columns(opened).items()
        if role_of(key) == "token" and isinstance(values[0], str)
    ]
    if words and not {"tokens", "text"} & set(renamed.values()):
        message = f"each record is one token (`{words[0]}`). Save such a table as CSV, or list the `tokens`."
        raise Unusable("unknown format", opened.at(1), message)

    def convert(given: Object, where: str) -> Optional[Item]:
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
        result = _item(item, where, opened)
        if result is not None:
            result.id = name(item.get("id"), "`id`", where)
            result.domain = name(item.get("domain"), "`domain`", where)
            result.scopes = _scopes(item, where)
            scores = item.get("confidences")
            if (
                isinstance(result, Record)
                and isinstance(scores, list)
                and set(map(type, scores)) <= {int, float}
            ):
                result.confidences = scores
            if annotator := name(item.get("annotator"), "the annotator", where):
                credit(result, annotator)
        return result

    if opened.text.startswith("{") and "\n{" in opened.text:
        _ = opened.lines  # refuses a line above the limit
    items = list(filter(None, convert_objects(opened, convert)))
    labelled = any(item.annotations or item.tags is not None for item in items)
    if items:  # `tag` writes each record's spans beside its tags
        report_unread([*renamed, *annotators, "spans" if "tags" in renamed else None], labelled, opened)
    if "annotator" not in renamed.values():
        return items
    ids = [item.id for item in items]  # if none repeats, they may only number the answers
    return gather(items, opened.findings, by_id=len(set(ids)) < len(ids))


def _item(item: Object, where: str, opened: OpenFile) -> Optional[Item]:
    annotations = expect(item.get("annotations") or {}, dict, "`annotations`", where)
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
    has_spans = any(not labels or isinstance(labels[0], (list, dict)) for labels in lists)
    if text is not None and tags is None and (spans is not None or has_spans):
        return MarkedText(
            text,
            None if spans is None else _marks(spans, text, where, opened),
            {source: _marks(labels, text, where, opened) for source, labels in annotations.items()},
            offsets=None if tokens is None else locate_tokens(_tokens(tokens, where, text), text, where),
            origin=where,
        )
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
    if lists:
        raise Unusable("wrong JSON value", where, "there are tags but no `tokens`. Add them.")
    label = item.get("label")
    label = (
        one_class(label, where, opened) if isinstance(label, (list, dict)) else name(label, "`label`", where)
    )
    if "sentence" in item and "text" not in item and label is None and not annotations:
        return unlabelled_sentence(item["sentence"], where, opened)
    labels = {source: name(value, "a document's label", where) for source, value in annotations.items()}
    return Record(
        tags=None if label is None else [label],
        annotations={source: [value] for source, value in labels.items() if value is not None},
        text=text,
        features=_features(item.get("features"), where),
        origin=where,
    )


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
) -> Optional[Record]:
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
        names = [name(value, "each tag", where) for value in distinct]
        return list(map(dict(zip(distinct, names, strict=True)).get, values))

    record = Record(tokens, None if tags is None else labelling(tags, "`tags`"), text=text, origin=where)
    for annotator, values in annotations.items():
        record.annotations[annotator] = labelling(values, f"annotator {shown(annotator)}")
    if offsets is not None:
        pairs = [
            expect(pair, list, "each of `offsets`", where)
            for pair in expect(offsets, list, "`offsets`", where)
        ]
        numbers = [[whole_number(number, "an offset", where) for number in pair] for pair in pairs]
        record.offsets = [
            (pair[0], pair[1]) for pair in numbers if len(pair) == 2 and 0 <= pair[0] <= pair[1]
        ]
        fits = text is None or [text[start:end] for start, end in record.offsets] == tokens
        if not fits or not len(record.offsets) == len(pairs) == len(tokens):
            message = "`offsets` must give [start, end] for each token, so that text[start:end] is the token."
            raise Unusable("wrong offsets", where, message)
    if not tokens:
        opened.findings.warn("empty text", where, "there are no tokens, so the record was left out.")
        return None
    return record


def _marks(spans: Any, text: str, where: str, opened: OpenFile) -> list[Mark]:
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
