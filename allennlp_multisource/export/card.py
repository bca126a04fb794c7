"""The model card: what the model predicts, how well, what it learned from, and whose work is inside."""

import importlib.util
import json
import re
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

from allennlp_multisource.corpus.vector_files import is_installed
from allennlp_multisource.data.vocabulary import is_recurring
from allennlp_multisource.datasets.download import TERMS
from allennlp_multisource.files.places import PREFIX
from allennlp_multisource.models.archiving import files_in
from allennlp_multisource.modules.embedders.static_vectors import StaticVectors
from allennlp_multisource.modules.embedders.word_lists import WordListEmbedder
from allennlp_multisource.modules.embedders.word_statistics import WordStatisticsEmbedder
from allennlp_multisource.modules.segmentation.word_rules import WordRules
from allennlp_multisource.runtime.schemes import Scheme

_UNKNOWN = "Its terms are not recorded here. Find them out before you pass this model on."
_DATA = {"Training": "train_data_path", "Dev": "validation_data_path", "Test": "test_data_path"}


def _code(text: object) -> str:
    """Return a user's text as a code span, which Markdown shows as it is."""
    return "`" + re.sub(r"[`\s]+", " ", str(text)) + "`"


def _file(address: str) -> str:
    """Return a line on a file of data: a public corpus with its terms, or else only that there was a file.

    A user's own file goes unnamed, though an older archive may name it.
    """
    if address.startswith(PREFIX):
        return f"{_code(address)}. {TERMS.get(address.removeprefix(PREFIX).partition('/')[0], _UNKNOWN)}"
    return f"a file of the model's maker. {_UNKNOWN}"


def _vectors(name: str) -> str:
    """Return a line on some word vectors, with their author and licence if a spaCy pipeline states those."""
    package = importlib.util.find_spec(name) if is_installed(name) else None
    folder = Path(str(package.origin)).parent if package else Path(name).expanduser()
    meta = json.loads((folder / "meta.json").read_bytes()) if (folder / "meta.json").is_file() else {}
    if not meta.get("license"):
        return _file(name)
    return f"{_code(Path(name).name)}, by {_code(meta.get('author'))}. Licence: {_code(meta['license'])}."


def _inside(model: Any) -> Iterator[str]:
    """Yield a line for each part of a model that is someone else's work, such as a word list."""
    earlier = f"carried over from an earlier model. {_UNKNOWN}"
    for module in model.modules():
        if isinstance(module, WordListEmbedder):
            if module.jieba:
                yield "Word list: jieba's dictionary, by Sun Junyi. MIT licence."
            elif not module.paths and module.lexicon.value["words"]:
                yield f"Word list: {earlier}"
        if isinstance(module, (WordListEmbedder, WordRules)):
            yield from (f"Word list: {_file(path)}" for path in module.paths)
        if isinstance(module, WordStatisticsEmbedder):
            yield from (
                f"Common runs of characters: {each}" for each in [*map(_file, module.paths)] or [earlier]
            )
        if isinstance(module, StaticVectors):
            yield f"Word vectors: {_vectors(module.vectors) if module.vectors else earlier}"
        if name := getattr(module, "model_name", None):
            shown = Path(name).name if Path(name).is_dir() else name
            yield f"Transformer: {_code(shown)}, under the licence that its own model card states."


def _scores(
    metrics: dict[str, Any], part: str, prefix: str, measure: str, labels: Iterable[str]
) -> Iterator[str]:
    """Yield the lines on one set of data: its score, what that was measured against, and each label's scores.

    Args:
        metrics: Those of the training run.
        part: What the card calls the set.
        prefix: What the names of its metrics start with.
        measure: The name of the score, such as F1.
        labels: Those that may have scores of their own.
    """
    own = {name.removeprefix(prefix): value for name, value in metrics.items() if name.startswith(prefix)}
    if "score" not in own:
        return
    line = f"{measure} on {part}: {100 * own['score']:.2f}"
    if "records" in own:
        line += f", over {own['records']:,.0f} records"
    against = metrics.get("validation_against") if prefix != "test_" else None
    if against or own.get("records-with-gold", 0) < own.get("records", 0):
        line += f". This is agreement with {against or 'the annotators'}, and not with true labels"
    elif "records" in own:
        line += " with given labels"
    if "baseline" in own:
        line += f". Always giving the commonest label scores {100 * own['baseline']:.2f}"
    yield line
    for label in (label for label in labels if f"f1-measure-{label}" in own):
        precision, recall, f1 = (
            100 * own[f"{name}-{label}"] for name in ("precision", "recall", "f1-measure")
        )
        yield f"{_code(label)} on {part}: precision {precision:.1f}, recall {recall:.1f}, F1 {f1:.1f}"


def model_card(manifest: dict[str, Any], archive: Any, metrics: dict[str, Any], checks: list[str]) -> str:
    """Return the README of an exported package, as Markdown.

    `metrics` are those of the training run, and `checks` the lines on what was found when exporting.
    """
    name, labels = manifest["name"], Scheme(manifest["scheme"]).labels(manifest["predicted_tags"])
    item = json.dumps(dict.fromkeys(manifest["text_fields"], "...") or "Your text.")
    config = archive.config.as_dict(quiet=True)
    data = [f"{use}: {_file(path)}" for use, key in _DATA.items() for path in files_in(config.get(key))]
    if manifest["learned_from_samples"] or metrics.get("sample_data"):
        data.insert(
            0, "**Generated samples stood in for real data, so the scores say nothing of real text.**"
        )
    words = "that at least two training texts had" if is_recurring(config) else "of the training text"
    parts = (("the dev set of training", "best_validation_"), ("the test set", "test_"))
    scores = [line for part in parts for line in _scores(metrics, *part, manifest["measure"], labels)]
    predicted = [", ".join(map(_code, labels)) or "The boundaries of words"]
    if domains := ", ".join(map(_code, manifest["domains"])):
        predicted.append(f"Values of `domain`: {domains}")
    sections = {
        "Labels": predicted,
        "Scores": [*(scores or ["No scores from training lay beside the archive."]), *checks],
        "Data": [f"The vocabulary holds words {words}.", *data],
        "Inside": [*_inside(archive.model), "The code in `runtime/`: Apache License 2.0."],
    }
    lists = (
        f"## {title}\n\n" + "".join(f"- {line}\n" for line in dict.fromkeys(lines))
        for title, lines in sections.items()
    )
    return f'''# {name}

A {manifest["task"]}, exported by allennlp-multisource {manifest["exported_by"]}. It runs on a CPU,
without torch. Install this folder with `pip install .`

```python
import {name}

print({name}.load().tag({item}))

import spacy

document = spacy.load("{name}")("Your text.")  # or, in your own pipeline: nlp.add_pipe("{name}")
```

''' + "\n".join(lists)
