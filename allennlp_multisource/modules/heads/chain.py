"""The head for one tag a token: a linear-chain CRF that learns from each source's own labels.

The `SourceModel` inside it can give each source a CRF of its own. As in multi-task learning, we call that the
*source's head*.
"""

from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import compress
from typing import Any, Optional

import numpy as np
import torch
from allennlp.common import Lazy
from allennlp.common.checks import ConfigurationError
from allennlp.models import Model
from torch import Tensor

from allennlp_multisource.aggregators import Votes, make_aggregator
from allennlp_multisource.data.example import NO_ID, Example
from allennlp_multisource.data.label_batch import label_batch
from allennlp_multisource.documents import columns
from allennlp_multisource.documents.labels import Answers, Labels, Spans, Unseen
from allennlp_multisource.documents.model import Document
from allennlp_multisource.documents.record import Tags
from allennlp_multisource.documents.scopes import FACE_VALUE
from allennlp_multisource.documents.task import Task
from allennlp_multisource.errors import InputError
from allennlp_multisource.kernels.chain_loops import FORBIDDEN
from allennlp_multisource.metrics.spans import Scorer
from allennlp_multisource.modules.crf import Potentials
from allennlp_multisource.modules.heads.base import Head
from allennlp_multisource.modules.sources.base import Encoded, SourceModel
from allennlp_multisource.modules.stored import Stored
from allennlp_multisource.runtime.schemes import Scheme
from allennlp_multisource.runtime.spans import SpanReader, starts_of


@Head.register("chain")
class Chain(Head):
    """One tag a token, by a CRF that learns from each source's own labels.

    This is the head of `connet` and `connet_classifier`, for which a document is a sentence of one tag. It
    takes the reader `multisource`. Its weights are the model's `sources`, `tag_bias` and `vote`.

    # Parameters

    source_model : how the sources' labels enter the loss; by default `pooled`
    domain : the one domain that a `for_domain` phase fits the model to
    """

    def __init__(
        self,
        model: Model,
        input_dim: int,
        source_model: Optional[Lazy[SourceModel]] = None,
        domain: Optional[str] = None,
    ) -> None:
        if not input_dim:
            raise ConfigurationError("The head `chain` needs a `text_field_embedder` or a `hidden_dim`.")
        self.model, self.domain = model, domain
        self.task = Task.CLASS if model.reads_bags else Task.TAGS
        self.sources = (source_model or Lazy(SourceModel)).construct(vocab=model.vocab, input_dim=input_dim)
        self.space = self.sources.space  # a source model may add sources of its own, as `tri_heads` does
        self.vote = Stored()
        """Set by a `vote` phase: the aggregator that predicts from the sources' heads, and its state."""
        self.scorer, self._source_fit = Scorer(self.space.scheme), Scorer(self.space.scheme)
        # The model holds the weights, since archives and `trainable` patterns know them by these names.
        model.sources, model.vote, model.space = self.sources, self.vote, self.space
        model.register_buffer("tag_bias", torch.zeros(len(self.space.tags)))

    @property
    def tag_bias(self) -> Tensor:
        """What is added to each tag's score in prediction. Set by `outside_bias` and `for_domain` phases."""
        return self.model.tag_bias

    @property
    def domains(self) -> list[str]:
        """The domains or annotators whose own labels `best_paths` can predict."""
        return list(self.sources.heads) if self.domain is None else [self.domain]

    @property
    def predicted_tags(self) -> list[str]:
        """The model's tags, less those that a `for_domain` phase has ruled out."""
        return list(compress(self.space.tags, (self.tag_bias > FORBIDDEN / 2).tolist()))

    def prepare(self, examples: Sequence[Example]) -> None:
        """Check the vocabulary, and let the source model take its starting values from the examples."""
        self._check_vocabulary(examples)
        self.sources.prepare(examples)

    def _check_vocabulary(self, examples: Sequence[Example]) -> None:
        """Refuse a tag or a source that a reused vocabulary lacks.

        The source's labels would else be learned as the truth, and the tag would count as unknown.
        """
        is_pooled = type(self.sources) is SourceModel
        for example in examples:
            _check_reader(example)
            new = [f"tag '{tag}'" for tag in sorted(example.tags_meant.difference(self.space.tags))]
            for source in filter(None, example.sources):
                if self.space.source_id(source) == NO_ID and not is_pooled:
                    new.append(f"source '{source}'")
            if new:
                raise InputError(
                    f"{example.record.origin}: the vocabulary has no {new[0]}. Give the config's "
                    "`vocabulary` the type 'extend', or go on from a model with `init --from`."
                )

    def run(self, encoded: Encoded, examples: Sequence[Example]) -> dict[str, Any]:
        """Return the `loss` of every source's labels and, outside training, each sentence's best `tags`."""
        if self.model.training and not self.model.is_prepared:  # a training loop of the user's own
            self._check_vocabulary(examples)
        for example in examples:  # a dev set may have a reader of its own
            _check_reader(example)
        labels = label_batch(examples, self.space, encoded.lengths.device)
        output: dict[str, Any] = {"loss": self.sources.loss(encoded, labels)}
        if not self.model.training:
            output["tags"] = self.space.tag_names(self.best_paths(encoded)[0])
            for example, tags in zip(examples, output["tags"], strict=True):
                self._count_matches(example, tags)
            self._count_source_fit(encoded, examples)
        return output

    def _count_matches(self, example: Example, predicted: Tags) -> None:
        """Count one sentence for the metrics, or refuse it if its tags are of another kind."""
        record = example.record
        if record.is_labelled and (example.scheme is Scheme.PLAIN) != (self.space.scheme is Scheme.PLAIN):
            raise InputError(
                f"{record.origin}: these are {example.scheme.value} tags, and the model predicts "
                f"{self.space.scheme.value} tags. Choose the right column with the reader's `columns`."
            )
        self.scorer.count_record(record.is_labelled, example.has_gold)
        example.count_matches(self.scorer, predicted, example.references)

    def _count_source_fit(self, encoded: Encoded, examples: Sequence[Example]) -> None:
        """Score each annotator's head against that annotator's labels, for the metric `source-fit`.

        A crowd's dev set has no true labels, so this is what shows whether the heads are still improving.
        """
        if any(example.record.tags is None for example in examples):
            for example, by_source in zip(examples, self.tags_by_source(encoded, examples), strict=True):
                if example.record.tags is None:
                    for annotator, tags in by_source.items():
                        example.count_matches(self._source_fit, tags, [annotator])

    def tallies(self) -> list[Counter[Any]]:
        return [self.scorer.counts, self._source_fit.counts]

    def metrics(self) -> dict[str, float]:
        """Return the `score`, which is F1 or for plain tags the accuracy, and a crowd's `source-fit`."""
        metrics = {"score": self.scorer.headline, "accuracy": self.scorer.accuracy}
        if self.space.scheme is not Scheme.PLAIN:
            names = ("precision-overall", "recall-overall", "f1-measure-overall")
            metrics |= zip(names, self.scorer.score(), strict=True)
        if self._source_fit.counts:
            metrics["source-fit"] = self._source_fit.headline
        return metrics

    def for_decoding(self, potentials: Potentials) -> Potentials:
        """Add `tag_bias` and the rules of the tag scheme to a source model's scores."""
        return self.sources.crf.constrain(potentials.plus(self.tag_bias))

    def each_head(self, encoded: Encoded, sources: Sequence[int]) -> Iterator[Potentials]:
        """Yield the scores by which each of the sources would tag the whole batch."""
        return map(self.for_decoding, self.sources.of_each(encoded, sources))

    def best_paths(self, encoded: Encoded, domain: Optional[str] = None) -> tuple[Tensor, Potentials]:
        """Return the predicted tag ids, of shape (batch, length) with -1 at padding, and their scores.

        They are the consensus's or, with a `domain`, those of that source's head. After a `vote` phase, the
        heads each tag the batch and an aggregator decides, but the scores are still the consensus's.
        """
        if domain not in (None, self.domain):
            if domain not in self.domains:
                raise InputError(f"This model has no head for the domain '{domain}'.")
            (potentials,) = self.each_head(encoded, [self.space.source_id(domain)])
            return potentials.viterbi(), potentials
        potentials, vote = self.for_decoding(self.sources.consensus(encoded)), self.vote.value
        if vote is None:
            return potentials.viterbi(), potentials
        aggregator = make_aggregator(vote["method"], **vote["options"])
        aggregator.load_state(vote["state"])
        votes = self.as_votes(self.voters_paths(encoded, vote["voters"]), vote["voters"])
        ids = [self.space.tag_ids[tag] for tags in aggregator.predict(votes).tags for tag in tags]
        path = encoded.lengths.new_full(encoded.mask.shape, NO_ID)
        return path.masked_scatter(encoded.mask, path.new_tensor(ids)), potentials

    def scores_of_tags(self, encoded: Encoded, tags: Sequence[str]) -> list[tuple[np.ndarray, np.ndarray]]:
        """Return each sentence's emission and transition scores for `tags`, as an aggregator takes them."""
        emissions, transitions, lengths = self.for_decoding(self.sources.consensus(encoded))
        ids = [self.space.tag_ids[tag] for tag in tags]
        moves = transitions[..., ids, :][..., ids].expand(len(lengths), -1, -1).cpu().numpy()
        rows = zip(emissions[:, :, ids].cpu().numpy(), lengths.tolist(), moves, strict=True)
        return [(scores[:length], own) for scores, length, own in rows]

    def tags_by_source(self, encoded: Encoded, examples: Sequence[Example]) -> list[dict[str, Any]]:
        """Return, for each example, what the heads of the sources that labelled it predict.

        Each result maps a source's name to its tags. A source that training never met has no head, and is
        left out.
        """
        pairs = [
            (row, source)
            for row, example in enumerate(examples)
            for source in example.sources
            if source and self.space.source_id(source) != NO_ID
        ]
        found: list[dict[str, Any]] = [{} for _ in examples]
        if pairs:
            ids = encoded.lengths.new_tensor([(row, self.space.source_id(source)) for row, source in pairs])
            path = self.for_decoding(self.sources.of_sources(encoded, *ids.T)).viterbi()
            for (row, source), tags in zip(pairs, self.space.tag_names(path), strict=True):
                found[row][source] = tags
        return found

    def voters_paths(self, encoded: Encoded, voters: Sequence[int]) -> list[np.ndarray]:
        """Return, for each sentence, the tag ids that the voters' heads give it: (voters, length)."""
        paths = torch.stack([head.viterbi() for head in self.each_head(encoded, voters)], 1)
        rows = zip(paths.to("cpu", torch.int16).numpy(), encoded.lengths.tolist(), strict=True)
        return [path[:, :length].copy() for path, length in rows]

    def as_votes(self, paths: Sequence[np.ndarray], voters: Sequence[int]) -> Votes:
        """Return the result of `voters_paths` as an aggregator's input, in which each head is a source.

        Each of `paths` has one sentence's tag ids, of shape (voters, length). They are turned into columns of
        spans in one pass, with no record made, since a vote may have millions of tags.
        """
        lengths = np.array([each.shape[1] for each in paths])
        record, source = np.divmod(np.arange(len(paths) * len(voters)), len(voters))
        reader, sizes = SpanReader(self.space.scheme, self.space.tags), lengths[record]
        answer, start, length, kind = reader.read(np.concatenate([each.reshape(-1) for each in paths]), sizes)
        start = start - starts_of(sizes)[answer]
        labels = Labels(
            columns.Lazy(lambda _: Document(), np.arange(len(paths))),
            lengths,
            self.space.scheme,
            Task.TAGS,
            [self.space.sources[voter] for voter in voters],
            reader.kinds,
            [FACE_VALUE],
            Answers(record, source, 0 * record),
            Spans(answer, start, start + length, kind, 0 * kind),
            Unseen(answer[:0], answer[:0]),
        )
        return Votes(labels.renamed({}), self.space.tags)


def _check_reader(example: Example) -> None:
    """Refuse an example that was read for a head that learns a consensus."""
    if example.target:
        raise ConfigurationError("The head `chain` takes the reader 'multisource', not 'consensus'.")


def chain_of(model: Model) -> Optional[Chain]:
    """Return the head of any model, if that is a chain."""
    head = getattr(model, "head", None)
    return head if isinstance(head, Chain) else None
