"""What the names of a table's columns mean."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from typing import Optional

from allennlp_multisource.corpus.formats.base import OpenFile
from allennlp_multisource.corpus.labels.spellings import entity_tag
from allennlp_multisource.documents.findings import Unusable, listed, shown

UNKNOWN = "?"
SKIP = "_"
NO_ANNOTATOR = "(reference)"
"""In a column of annotators, the name for labels that have no source."""
GIVEN = "given: "
"""Before a source's name, in the heading of a column that only shows its answers to a judge."""
_ESCAPE = "annotator:"
_HEADINGS = {
    "token": "token tokens word words form char character",
    "text": "text document review content body tweet message utterance comment_text",
    "sentence": "sentence sent sentence_id sent_id sentence_no sentence_number sentence_idx sentence_index",
    "id": "id custom_id doc doc_id document_id text_id task task_id item item_id example_id unit_id",
    "position": "position index idx token_id token_index token_idx token_no word_id word_index",
    "annotator": "annotator annotator_id worker worker_id rater coder user user_id username labeler labeller",
    "tag": "tag tags label labels gold gold_label ner ner_tag ner_tags entity class category answer"
    " judgement judgment",
    "domain": "domain genre",
    "start": "start start_offset begin",
    "end": "end end_offset",
    SKIP: "lemma notes note comment comments remark remarks suggested timestamp date time"
    " created_at updated_at url unnamed_0 confidence",
}
LABEL_NAME = re.compile(r"label|tags?$|annotations?$|entit|answer|^gold|^cats$|^class|sentiment|intent", re.I)
_ROLES = {name.replace("_", ""): role for role, names in _HEADINGS.items() for name in names.split()}


@dataclass
class Layout:
    roles: dict[str, int] = field(default_factory=dict)
    annotators: dict[str, int] = field(default_factory=dict)
    declared: bool = False
    """Whether the user said which columns hold labels."""


def squeezed(heading: str) -> str:
    return re.sub(r"[\W_]+", "", heading.casefold())


@lru_cache(maxsize=4096)
def role_of(heading: str) -> Optional[str]:
    """The role that a column's name gives it. Any other name is an annotator's."""
    if heading.startswith(_ESCAPE):
        return None
    return (
        SKIP
        if heading in (SKIP, "-", "#", "") or heading.startswith(GIVEN)
        else _ROLES.get(squeezed(heading))
    )


def annotator_heading(name: str) -> str:
    """A heading that is read back as this annotator, even one who is called `text`."""
    return _ESCAPE + name if role_of(name) or name.startswith(_ESCAPE) else name


def is_heading(cells: Sequence[str], rows_below: Sequence[Sequence[str]]) -> bool:
    """Whether a row names columns, rather than being, say, the token `word` with its tag."""
    names = [cell.strip() for cell in cells]
    roles = {role_of(name) for name in names}
    if not (
        roles & {"token", "text", "sentence"} or {"annotator", "tag"} <= roles or "annotation_id" in names
    ):
        return False
    others = [(index, name) for index, name in enumerate(names) if name and role_of(name) is None]
    if len(roles - {None, SKIP}) > 1 or not others:
        return True
    if any(name == UNKNOWN or entity_tag(name) or len(name) > 60 for _, name in others):
        return False
    for index, name in others:
        column = {row[index].strip() for row in rows_below if len(row) > index and list(row) != list(cells)}
        if name in column:
            return False
        like_its_tags = name.isupper() and all(cell.isupper() for cell in column if cell.isalpha())
        if like_its_tags and len(names) == 2 and not any(map(entity_tag, column)) and not names[0].isupper():
            return False
    return True


def name_columns(names: Sequence[str], opened: OpenFile, line: int) -> Layout:
    roles = [role_of(name) for name in names]
    labels = opened.named_by("label_field", names)
    layout = Layout(declared=bool(labels or opened.options.columns))
    for option, meant in (("text_field", "text"), ("annotator_field", "annotator")):
        for name in opened.named_by(option, names)[:1]:
            roles = [SKIP if other == meant else other for other in roles]
            roles[names.index(name)] = "token" if role_of(name) == "token" else meant
    if labels:
        roles = [SKIP if role in ("tag", None) else role for role in roles]
        for name in labels:
            roles[names.index(name)] = "tag" if len(labels) == 1 else None
    if roles.count("tag") > 1:  # the right answers, listed beside the judgements
        roles = [
            SKIP if squeezed(name).startswith("gold") and role else role
            for name, role in zip(names, roles, strict=True)
        ]
    for index, (name, role) in enumerate(zip(names, roles, strict=True)):
        table = layout.annotators if role is None else layout.roles
        key = role or name.removeprefix(_ESCAPE)
        if key in table and key != SKIP:
            raise Unusable(
                "unclear columns",
                opened.at(line),
                f"columns {table[key] + 1} and {index + 1} both stand for {shown(key)}. Which one is meant? "
                "Choose with --text-field, --label-field or --annotator-field, or name all columns with "
                "`columns` (--columns), using _ for those to skip.",
            )
        table[key] = index
    if skipped := [name for name, role in zip(names, roles, strict=True) if role == SKIP and squeezed(name)]:
        opened.findings.note(f"Columns not read: {listed(skipped)}")
    return layout


def the_one(candidates: Sequence[str], what: str, opened: OpenFile) -> Optional[str]:
    """The only candidate for the `text` or the `label`. Several are an error that names the option."""
    if len(candidates) > 1:
        message = (
            f"which of {listed(candidates)} holds the {what}{'s' * (what == 'label')}? "
            f"Choose with `{what}_field` (as in --{what}-field {candidates[0]})."
        )
        raise Unusable("unclear fields", opened.file.path, message)
    return candidates[0] if candidates else None


def warn_of_unread(names: Sequence[str], opened: OpenFile) -> None:
    """Name the fields that seem to hold other labels than those read, unless `label_field` chose."""
    if names and opened.options.label_field:
        opened.findings.note(f"Not read, as `label_field` names others: {listed(names)}")
    elif names:
        message = (
            f"the labels in {listed(names)} were not read. "
            f"To read those instead, set `label_field` (as in --label-field {names[0]})."
        )
        opened.findings.warn("labels not read", opened.file.path, message)
