"""doccano's JSON Lines export: a file for each member, with spans or a class for each text."""

from collections.abc import Iterable
from typing import Any

from allennlp_multisource.corpus.formats import json_values as values
from allennlp_multisource.corpus.formats.answers import answer, gather
from allennlp_multisource.corpus.formats.base import Format, Item, Source
from allennlp_multisource.corpus.formats.json_values import Object
from allennlp_multisource.corpus.formats.offsets import check_offsets

_LABELS = ("entities", "label", "labels", "cats", "annotations")


def _recognises(source: Source) -> bool:
    return any(
        isinstance(values.first_of(example, "text", "data"), str)
        and isinstance(values.first_of(example, *_LABELS), list)
        and "tokens" not in example
        for example in values.first_objects(source)
    )


def _parse(source: Source) -> Iterable[Item]:
    def read(example: Object, where: str) -> tuple[Object, list[Any], str]:
        labels = values.first_of(example, *_LABELS) or []
        source.findings.count(
            "Relations skipped", len(values.objects(example.get("relations"), "`relations`", where))
        )
        return example, values.expect(labels, list, "`label`", where), where

    examples = list(values.convert_objects(source, read))
    classes = {not isinstance(label, (list, dict)) for _, labels, _ in examples for label in labels} == {True}
    answers = []
    for example, labels, where in examples:
        with source.findings.recovering():
            text = values.expect(values.first_of(example, "text", "data"), str, "`text`", where)
            id = values.name(example.get("id"), "`id`", where)
            if classes:
                answers.append(answer(text, None, values.one_class(labels, where, source), id, where))
            elif not labels:
                answers.append(
                    answer(text, None, [] if _empty_is_an_answer(where, source) else None, id, where)
                )
            else:
                for user, spans in _by_user(labels, where).items():
                    marks = check_offsets(text, [values.mark(span, where) for span in spans], source.findings)
                    answers.append(answer(text, user, marks, id, where))
    return (
        gather(answers, source.findings, by_id=True) if any(item.annotations for item in answers) else answers
    )


def _by_user(spans: list[Any], where: str) -> dict[Any, list[Any]]:
    """Exports before doccano 1.3 hold all members in one file, and name the member in each span."""
    groups: dict[Any, list[Any]] = {}
    for span in spans:
        user = values.name(span.get("user"), "`user`", where) if isinstance(span, dict) else None
        groups.setdefault(user, []).append(span)
    return groups


def _empty_is_an_answer(where: str, source: Source) -> bool:
    """Every member's file may list every text, so among several files an empty list is no proof of work."""
    policy = source.options.empty_labels or ("unseen" if source.owners > 1 else "no-entities")
    if source.options.empty_labels:
        source.findings.count(f"Empty lists of labels read as {policy}")
    else:
        other = "no-entities" if policy == "unseen" else "unseen"
        source.findings.warn(
            f"empty list of labels read as {policy}",
            where,
            f"doccano writes an empty list both for a text with no entities and for one never opened. "
            f"It was read as {policy}; set `empty_labels` (--empty-labels {other}) if that is wrong.",
        )
    return policy == "no-entities"


FORMAT = Format("doccano", _recognises, _parse, file_per_annotator=True)
