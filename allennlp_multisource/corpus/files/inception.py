"""Leave out the files of an INCEpTION project that hold nobody's finished annotations."""

import json
import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace

from allennlp_multisource.corpus.files.inputs import InputFile
from allennlp_multisource.corpus.options import ReadOptions
from allennlp_multisource.documents.findings import Findings, Unusable

DOCUMENT_FOLDER = r"[^/]+\.(txt|tsv|conll\w*|xmi|xml|html?|pdf)"
"""INCEpTION names a folder after each document's file."""
_PROJECT = re.compile(
    rf"(.*/)(annotation_ser/.*|exportedproject\w*\.json|annotation/{DOCUMENT_FOLDER}/[^/]+)"
)
_NO_LABELS = re.compile(
    r"(source|annotation_ser|curation_ser|log|kb|guideline|constraints|gazeteers|META-INF)/.*"
    r"|exportedproject\w*\.json|[^/]+\.log"
)


def without_project_files(
    files: list[InputFile], options: ReadOptions, findings: Findings
) -> list[InputFile]:
    """Return the files without an INCEpTION project's settings, logs and unfinished annotations.

    Files that belong to no such project are kept. Raises `Unusable` if nothing was finished.
    """
    roots = {match[1] for file in files if (match := _PROJECT.fullmatch(file.path))}
    unfinished = () if options.unfinished else tuple(path for file in files for path in _unfinished(file))
    skipped = []
    kept = []
    for file in files:
        inner = next((file.path.removeprefix(root) for root in roots if file.path.startswith(root)), "")
        if file.stem == "INITIAL_CAS" or _NO_LABELS.fullmatch(inner):
            findings.count("Files of an INCEpTION project skipped, as they hold no one's annotations")
        elif file.path.startswith(unfinished):
            skipped.append(file.path)
            message = (
                "this is not marked as finished, so it is no answer. --unfinished reads it all the same."
            )
            findings.warn("unfinished document", file.path, message)
        else:  # older versions put each annotator's file in a zip of its own
            kept.append(replace(file, folder=inner.split("/")[1]) if inner.count("/") > 2 else file)
    if skipped and not kept:
        message = (
            "no document of this project is marked as finished. To read them as they are, add --unfinished."
        )
        raise Unusable("unfinished document", skipped[0], message)
    return kept


def _unfinished(file: InputFile) -> Iterator[str]:
    """If this file describes a project, yield how the paths of its unfinished annotations begin."""
    if not re.fullmatch(r"exportedproject\w*\.json", file.name):
        return
    root = file.path.removesuffix(file.name)
    with suppress(ValueError, TypeError, LookupError, AttributeError):  # then it says nothing of states
        project = json.loads(file.read())
        for each in project.get("annotation_documents", ()):
            if each["state"] != "FINISHED":
                yield f"{root}annotation/{each['name']}/{each['user']}."
        for each in project.get("source_documents", ()):
            if each["state"] != "CURATION_FINISHED":
                yield f"{root}curation/{each['name']}/"
