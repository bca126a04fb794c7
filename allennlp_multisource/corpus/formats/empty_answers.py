"""What a text without spans means in doccano and brat, which store one that nobody opened in the same way."""

from collections.abc import Iterable
from itertools import pairwise

from more_itertools import map_reduce

from allennlp_multisource.corpus.formats.base import OpenFile, ParsedFile
from allennlp_multisource.corpus.guessing.thresholds import LONGEST_GAP, UNUSUAL_GAP
from allennlp_multisource.documents.findings import Findings
from allennlp_multisource.documents.model import Document

TOOLS = ("brat", "doccano")


def means_no_entities(what: str, where: str, opened: OpenFile, usual: str = "no-entities") -> bool:
    """Whether `what`, such as an empty list, is an answer. `empty_labels` says, and else `usual` does."""
    policy = opened.options.empty_labels
    if policy:
        opened.findings.count(f"Texts with an {what}, read as {policy}")
    else:
        policy, other = usual, "no-entities" if usual == "unseen" else "unseen"
        message = (
            f"the tool writes an {what} both for a text with no entities and for one never opened. "
            f"It was read as {policy}; set `empty_labels` (--empty-labels {other}) if that is wrong."
        )
        opened.findings.warn(f"{what} read as {policy}", where, message)
    return policy == "no-entities"


def check_finished(parsed: Iterable[ParsedFile], findings: Findings) -> None:
    """Refuse a doccano file, or a brat folder, that seems to have been labelled only in part.

    People go through the texts in order. So the sign is a run of texts without spans, at the start or at the
    end, that is far longer than any between two texts with spans. A model would learn from it to miss them.
    """
    projects = map_reduce(
        (part for part in parsed if part.format.name in TOOLS),
        lambda part: part.file.path.rpartition("/")[0] if part.format.select else part.file.path,
    )
    for path, parts in projects.items():
        texts = [text for part in parts for text in part.documents if text.is_labelled]
        marked = [number for number, text in enumerate(texts) if _has_labels(text)]
        if not marked:
            continue
        longest_inside = max((after - before - 1 for before, after in pairwise(marked)), default=0)
        run = max(texts[: marked[0]], texts[marked[-1] + 1 :], key=len)
        if len(run) >= max(LONGEST_GAP, UNUSUAL_GAP * longest_inside):
            message = (
                f"{len(run):,} texts in a row have no spans, from {run[0].origin} on. Is it unfinished? "
                "Leave its empty texts unlabelled with --empty-labels unseen, or confirm them with "
                "--empty-labels no-entities."
            )
            findings.error("unfinished labels", path, message)


def _has_labels(text: Document) -> bool:
    return any(answer.spans or answer.classes for _, answer in text.labellings())
