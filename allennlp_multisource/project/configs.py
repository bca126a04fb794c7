"""The text of the config that `init` writes."""

import importlib.util
import logging
from typing import Optional

from allennlp_multisource.corpus.corpus import Corpus
from allennlp_multisource.documents.task import Task
from allennlp_multisource.project.choices import (
    Choices,
    adapts,
    check_choices,
    domains_of,
    has_crowd,
    task_of,
)
from allennlp_multisource.project.encoders import encoder_for, tuning_arguments
from allennlp_multisource.project.paths import Dev, dev_path, input_path, literal, raw_text, target_text_path
from allennlp_multisource.project.start import Start
from allennlp_multisource.runtime.schemes import Scheme

logger = logging.getLogger(__name__)

FEWEST_TO_SPLIT = 20


def _segmentation(corpus: Corpus, choices: Choices, start: Optional[Start]) -> tuple[str, str]:
    """The lines that come first, and the expression for the config."""
    others = [domain for domain in domains_of(corpus) if choices.for_domain not in (None, domain)]
    given = dev_path(corpus, choices)
    train, dev = "data", given.path if given else "null"
    own = [record for record in corpus.records if record.domain not in others]
    if given is None and len(own) >= FEWEST_TO_SPLIT:
        only = f", exclude+: {literal(others)}" if others else ""
        train, dev = "data { split: [0, 0.9] }", f"data {{ split: [0.9, 1]{only} }}"
    flavour = ((start or choices).encoder or "--fast").removeprefix("--")
    other = "accurate" if flavour == "fast" else "fast"
    lines = [f"train={train},", f"dev={dev},"]
    if others:
        lines += [f"target={literal(choices.for_domain)},", f"sources={literal(others)},"]
    else:
        lines += ["sources={},  // other segmented corpora, such as { news: 'news.txt' }"]
    if flavour == "tuned":
        lines += [f"{tuning_arguments(corpus, choices)},"]
    if start is None:
        jieba = literal(importlib.util.find_spec("jieba") is not None)
        lines += [
            "word_lists=[],  // files of your own terms, one a line",
            f"jieba={jieba},  // its dictionary helps much, and needs `pip install jieba`",
        ]
    call = "\n  ".join([f"lib.{flavour}({'' if start else f'  // or lib.{other}'}", *lines])
    text = f" + {raw_text(choices.target_text, choices.options)}" if choices.target_text else ""
    text += " + { trainer+: { drop_seen_dev: true } }" if given else ""
    return "local lib = import 'lib/segmentation.libsonnet';\n", f"{call}\n){text}"


def _method(corpus: Corpus, choices: Choices, gold_dev: bool) -> str:
    crowd = has_crowd(corpus, choices)
    if (choices.target or choices.target_text) and not crowd:
        return f"lib.methods.{'self_training' if corpus.records[0].is_document else 'connet'}()"
    method = "lib.methods.auto" if crowd else "lib.methods.pooled"
    if choices.tune or choices.options.trusted:
        method = f"lib.methods.with_experts({method})"
    if choices.for_domain:
        method = f"lib.methods.for_domain({literal(choices.for_domain)}, {method})"
    tuned = crowd and gold_dev and corpus.scheme is Scheme.BIO
    return f"lib.methods.with_outside_bias({method})" if tuned else method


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


def _tagging(corpus: Corpus, choices: Choices, start: Optional[Start]) -> tuple[str, str]:
    is_document, language = corpus.records[0].is_document, choices.options.language
    train, dev = "data", dev_path(corpus, choices)
    if choices.target_text is not None:
        train = f"[data, {target_text_path(choices.target_text, is_document, choices.options)}]"
    reader = f"language: {literal(language)}"
    if choices.target is not None:
        reader += f", held_out_domain: {literal(choices.target)}"
    task = _head_for(corpus, choices, dev, start)
    encoder, note, batch_size = encoder_for(corpus, choices, start, is_headed=task is not None)
    dev_line = f"dev: {dev.path}," if dev else "// Without a `dev`, a tenth is held out to score on."
    head = f"""local lib = import 'lib/multisource.libsonnet';

local corpus = {{
  reader: {{ {reader} }},
  train: {train},
  {dev_line}
  drop_seen_dev: true,  // dev records that are also training data are not scored
}};

// {"This gives the settings of training. The encoder is the archive's." if start else note}
local encoder = {encoder};
"""
    if task is not None:
        domain = f", for_domain={literal(choices.for_domain)}" if choices.for_domain else ""
        return head, f"lib.headed(corpus, encoder {{ batch_size: {batch_size} }}, '{task.value}'{domain})"
    method = _method(corpus, choices, dev is not None and dev.is_gold)
    return head, f"lib.config(corpus, encoder {{ batch_size: {batch_size} }}, {method})"


def _purpose(corpus: Corpus, choices: Choices) -> str:
    documents, domains = corpus.records[0].is_document, domains_of(corpus)
    kinds = {Task.SPANS: "tagger of overlapping spans", Task.CLASSES: "classifier of several classes"}
    parts = [
        f"A {kinds.get(corpus.task) or task_of(corpus.scheme, documents)} for {len(corpus.records):,} records"
    ]
    if len(corpus.sources) > 1:
        parts.append(f"learning the consensus of {len(corpus.sources)} sources")
    if gold := [*(choices.options.trusted or ()), *([choices.tune.name] if choices.tune else ())]:
        parts.append(f"trusting {', '.join(map(literal, gold))}")
    if choices.for_domain:
        parts.append(f"using {len(domains)} domains and fitted to {literal(choices.for_domain)}")
    elif choices.target or choices.target_text:
        parts.append("adapted to text without labels")
    elif len(domains) > 1:
        parts.append(f"pooling {len(domains)} domains (--for would fit it to one)")
    return ", ".join(parts) + "."


def config_for(corpus: Corpus, choices: Choices) -> str:
    """The first line is a comment that says what was chosen."""
    choices.check_files()
    check_choices(corpus, choices)
    data = input_path(corpus, choices)
    start = None if choices.archive is None else Start.read(choices.archive, corpus, choices)
    if len(corpus.records) < FEWEST_TO_SPLIT:
        logger.warning("warning: expect little from a model of %d records", len(corpus.records))
    head, call = (_segmentation if corpus.scheme is Scheme.BIES else _tagging)(corpus, choices, start)
    if start is not None:
        call = f"""local afresh = {call};

(import 'lib/continuing.libsonnet')(
  afresh,
  archive={literal(choices.archive)},
  token_indexers={literal(start.token_indexers)},
  model={literal(start.model)},
)"""
    return f"// {_purpose(corpus, choices)}\nlocal data = {data};\n{head}\n{call}\n"
