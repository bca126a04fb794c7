"""The text of the config that `init` writes."""

import importlib.util
import logging
import math
from collections import Counter
from collections.abc import Collection
from dataclasses import replace
from typing import NamedTuple, Optional

from allennlp_multisource.corpus.corpus import Corpus
from allennlp_multisource.datasets.shipped import config_folder
from allennlp_multisource.documents.findings import listed
from allennlp_multisource.documents.task import Task
from allennlp_multisource.experiments.plan import evaluate_jsonnet
from allennlp_multisource.project.choices import (
    Choices,
    adapts,
    check_choices,
    domains_of,
    has_crowd,
    model_kind,
)
from allennlp_multisource.project.encoders import encoder_for, frozen_arguments, pace, tuning_arguments
from allennlp_multisource.project.heads import as_learned
from allennlp_multisource.project.paths import Dev, dev_path, input_path, literal, raw_text, target_text_path
from allennlp_multisource.project.plain import plain_config
from allennlp_multisource.project.start import Start
from allennlp_multisource.runtime.schemes import Scheme

logger = logging.getLogger(__name__)

FEWEST_TO_SPLIT = 20
FEWEST_FOR_A_DEV_SET = 500
"""With fewer labelled records of the domain of `--for`, a tenth would give a score that is mostly luck."""
TARGET_STEPS = 60
"""A transformer is fine-tuned on that domain for so many steps, if eight epochs have them."""


class Recipe(NamedTuple):
    """A config in the terms of a shipped library."""

    library: str
    expression: str
    """Jsonnet, in which `lib` is the library and `data` the training data's path."""
    note: str
    """What the model is, for a comment."""


def _segmentation(corpus: Corpus, choices: Choices) -> Recipe:
    """Return the recipe of a word segmenter. Without `--dev`, it holds out a tenth of the target.

    The recipe is a call of `accurate`, `tuned` or `fast` in the jsonnet library. With `--for`, the other
    domains become its sources, and none of their text is held out.
    """
    others = [domain for domain in domains_of(corpus) if choices.for_domain not in (None, domain)]
    given = dev_path(corpus, choices)
    train, dev = "data", given.path if given else "null"
    own = [record for record in corpus.records if record.domain not in others]
    if given is None and len(own) >= FEWEST_TO_SPLIT:
        only = f", exclude+: {literal(others)}" if others else ""
        train, dev = "data { split: [0, 0.9] }", f"data {{ split: [0.9, 1]{only} }}"
    arguments = [
        f"train={train}",
        f"dev={dev}",
        f"jieba={literal(importlib.util.find_spec('jieba') is not None)}",
    ]
    if others:
        arguments += [f"target={literal(choices.for_domain)}", f"sources={literal(others)}"]
    paced = f" {{ trainer+: {{ phases: [super.phases[0] {pace(choices)}] }} }}"
    if choices.accurate:
        expression = (
            f"lib.accurate(transformer={frozen_arguments(corpus, choices)}, {', '.join(arguments)}){paced}"
        )
    elif choices.tuned or choices.encoder:
        tuning, _ = tuning_arguments(corpus, replace(choices, tuned=True))
        expression = f"lib.tuned(transformer={tuning}, {', '.join(arguments)})"
    else:
        expression = f"lib.fast({', '.join(arguments)}){paced}"
    if choices.target_text:
        expression += f" + {raw_text(choices.target_text, choices.options)}"
    if given:
        expression += " + { trainer+: { drop_seen_dev: true } }"
    return Recipe(
        "segmentation", expression, "It tags each character as a word's beginning, inside, end or whole."
    )


def _labelled_by_domain(corpus: Corpus) -> Counter[Optional[str]]:
    return Counter(record.domain for record in corpus.records if record.is_labelled)


def _method(corpus: Corpus, choices: Choices, gold_dev: bool, batch_size: int) -> str:
    """Return the jsonnet of a method in `lib/methods.libsonnet`, for a model that weighs sources."""
    crowd = has_crowd(corpus, choices)
    if not (crowd or corpus.task.classifies):
        return _across_domains(corpus, choices, batch_size)
    name = "auto" if crowd else "self_training()" if adapts(corpus, choices) else "pooled"
    method = f"lib.methods.{name}"
    if choices.tune or choices.options.trusted:
        method = f"lib.methods.with_experts({method})"
    if choices.for_domain:
        method = f"lib.methods.for_domain({literal(choices.for_domain)}, {method})"
    return f"lib.methods.with_outside_bias({method})" if gold_dev and corpus.scheme is Scheme.BIO else method


def _across_domains(corpus: Corpus, choices: Choices, batch_size: int) -> str:
    """Return the method of a tagger with one labelling of each text, by what its target gives.

    The sources are pooled, less those that clash with the target. The target's labels come last, and its raw
    text serves to compare the sources or else for self-training. docs/results/domains.md has the reasons.
    """
    sizes, target = _labelled_by_domain(corpus), literal(choices.for_domain)
    sources = sorted(name for name in sizes if name and name not in (choices.for_domain, choices.target))
    method = "lib.methods.pooled"
    if choices.for_domain and choices.kind in (None, "tuned") and None not in sizes:
        epochs = choices.epochs or min(math.ceil(TARGET_STEPS * batch_size / sizes[choices.for_domain]), 8)
        method = f"lib.methods.for_domain({target}, sources={literal(sources)}, epochs={epochs})"
    elif choices.for_domain:
        method = f"lib.methods.for_domain({target})"
    has_text = adapts(corpus, choices)
    compares = bool(choices.for_domain or (has_text and len(sources) > 1))
    if compares and (choices.fast or choices.vectors or choices.archive):
        compares = False
        logger.info(
            "Only a newly loaded transformer can compare sources, so all are kept: %s",
            listed(sources),
        )
    if has_text and (choices.for_domain or not compares):
        method = f"lib.methods.self_taught({method})"
    if compares:
        logger.info("Training will first say which sources help, and leave out any that harms.")
        method = f"lib.methods.screened({method}, {target})"
    return method


def _head_for(corpus: Corpus, choices: Choices, dev: Optional[Dev], start: Optional[Start]) -> Optional[Task]:
    """The head of the model `headed` that suits the labels, or `None` for a model that weighs sources."""
    if start is not None:
        return start.head
    if not corpus.task.is_flat or (dev is not None and not dev.is_flat):
        return Task.CLASSES if corpus.task.classifies else Task.SPANS
    is_linear = choices.fast or corpus.records[0].text is None
    if not corpus.task.classifies or adapts(corpus, choices) or (choices.for_domain and is_linear):
        return None
    return Task.CLASS


def _tagging(corpus: Corpus, choices: Choices, start: Optional[Start]) -> Recipe:
    """Return the recipe of a tagger or a classifier: its data, its encoder, and a head or a method.

    The recipe is a call of the jsonnet library: `headed` for a head that learns the consensus, and else
    `config` with a method for the sources. `start` is the model to go on from, if there is one.
    """
    language = choices.options.language
    train, dev = "data", dev_path(corpus, choices)
    if choices.target_text is not None:
        train = f"[data, {target_text_path(choices.target_text, corpus, choices.options)}]"
    # Reading has told the user what each source seems to know, so every method must go by that.
    reader = f"language: {literal(language)}, notice_scopes: true"
    if choices.target is not None:
        reader += f", held_out_domain: {literal(choices.target)}"
    task = _head_for(corpus, choices, dev, start)
    encoder, note, batch_size = encoder_for(corpus, choices, is_headed=task is not None)
    dev_field = f"dev: {dev.path}" if dev else ""
    arguments = f"{{ reader: {{ {reader} }}, train: {train}, drop_seen_dev: true, {dev_field} }}"
    arguments += f", {encoder} {{ batch_size: {batch_size} }}"
    if task is not None:
        expression = f"lib.headed({arguments}, '{task.value}', for_domain={literal(choices.for_domain)})"
    else:
        method = _method(corpus, choices, dev is not None and dev.is_gold, batch_size)
        expression = f"lib.config({arguments}, {method})"
    return Recipe("multisource", expression, note)


def _purpose(corpus: Corpus, choices: Choices) -> str:
    """Return one sentence on what the model is for, which `init` prints and the config begins with."""
    documents, domains = corpus.records[0].is_document, domains_of(corpus)
    kinds = {Task.SPANS: "tagger of overlapping spans", Task.CLASSES: "classifier of several classes"}
    kind = kinds.get(corpus.task) or model_kind(corpus.scheme, documents)
    parts = [f"A {kind} for {len(corpus.records):,} records"]
    if len(corpus.sources) > 1:
        parts.append(f"learning the consensus of {len(corpus.sources)} sources")
    if gold := [*(choices.options.trusted or ()), *(path.name for path in choices.tune or ())]:
        parts.append(f"trusting {', '.join(map(literal, gold))}")
    if choices.for_domain:
        parts.append(f"using {len(domains)} domains and fitted to {literal(choices.for_domain)}")
    if choices.target or choices.target_text:
        parts.append("adapted to text without labels")
    elif len(domains) > 1 and not choices.for_domain:
        parts.append(f"pooling {len(domains)} domains (--for would fit it to one)")
    return ", ".join(parts) + "."


def config_for(corpus: Corpus, choices: Choices, changes: str = "{}", samples: Collection[str] = ()) -> str:
    """Return a plain config for the corpus. Its first line is a comment that says what was chosen.

    `changes` is a jsonnet object that is added to the recipe. `samples` names the corpora whose generated
    samples the input is a copy of, so that the model says so. Every recipe gets the vocabulary `recurring`,
    so that no model holds a word because one text had it.
    """
    choices.check_files()
    corpus, options = as_learned(corpus, choices.options)
    choices = replace(choices, options=options)
    check_choices(corpus, choices)
    data = input_path(corpus, choices)
    start = None if choices.archive is None else Start.read(choices.archive, corpus, choices)
    if len(corpus.records) < FEWEST_TO_SPLIT:
        logger.warning("warning: expect little from a model of %d records", len(corpus.records))
    choices = start.choices if start else choices
    is_segmenter = corpus.scheme is Scheme.BIES
    library, expression, note = (
        _segmentation(corpus, choices) if is_segmenter else _tagging(corpus, choices, start)
    )
    marks = f"tokens_to_add: {{ sample_labels: {literal(sorted(samples))} }}" if samples else ""
    expression += f" + {{ vocabulary+: {{ type: 'recurring', min_count:: null, {marks} }} }} + {changes}"
    fewest = FEWEST_TO_SPLIT if is_segmenter else FEWEST_FOR_A_DEV_SET
    if choices.for_domain and not choices.dev and _labelled_by_domain(corpus)[choices.for_domain] < fewest:
        logger.info(
            "%s has too few labels to score on, so all are learned from. For a score, give --dev.",
            choices.for_domain,
        )
        expression += " + { trainer+: { validation_fraction: 0 } }"
    if start is not None:
        inherited = ", ".join(
            map(literal, (choices.archive, start.token_indexers, start.model, not choices.epochs))
        )
        expression = f"(import 'lib/continuing.libsonnet')({expression}, {inherited})"
        note = "As in the archive that training goes on from, whose weights must fit it."
    source = f"local lib = import 'lib/{library}.libsonnet'; local data = {data}; {expression}"
    settings = evaluate_jsonnet(config_folder() / "project.jsonnet", source)
    return plain_config(settings, _purpose(corpus, choices), note)
