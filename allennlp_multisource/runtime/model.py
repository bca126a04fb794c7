"""What a trained model is to its user, whichever task it has and whichever library runs its network.

Each task has one subclass: `Tagger`, `SpanFinder`, `Classifier` and `Segmenter`. It turns text into a
network's inputs, and the network's outputs into answers. An export gives it an `OnnxNetwork` and an archive a
`TorchNetwork`, so the two cannot answer in different ways.
"""

from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any, Optional, TypeVar, Union

from numpy import ndarray

from ..errors import InputError
from .collector import collector_paused
from .indexing import Arrays
from .network import Network
from .pseudonyms import pseudonym
from .requests import Request, requests_in
from .results import Prediction, with_id

Result = TypeVar("Result")


class TextModel:
    """A trained model, whose `tag` gives its answers. An exported one may be shared by threads, and pickled.

    # Parameters

    batch_size : the most texts that the model reads at once
    domain : whose labels to predict, for an input that names no `domain`
    language : of spaCy's tokenizer; by default the training data's
    window : a longer sentence is read so many tokens at a time
    """

    classifies = False
    """Whether a text gets classes, and not a label for each place in it."""
    is_flat = True
    """False if it gives spans that may overlap, or several classes."""
    smallest_window = 1

    def __init__(
        self,
        network: Network,
        batch_size: int = 4096,
        domain: Optional[str] = None,
        language: Optional[str] = None,
        window: int = 400,
    ) -> None:
        if batch_size < 1 or window < self.smallest_window:
            raise InputError(
                f"`batch_size` is at least 1 and `window` at least {self.smallest_window}, "
                f"not {batch_size} and {window}."
            )
        self.network, self.batch_size, self.window = network, batch_size, window
        self.domain = self.known_domain(domain)
        self.language: str = language or network.manifest["language"]

    @property
    def space(self) -> Any:
        """The model's `tags` in the order of their ids, and their `scheme`."""
        return self.network.space

    @property
    def predicted_tags(self) -> list[str]:
        """The tags that it may give. A model that was fitted to one domain gives only that domain's."""
        return self.network.manifest["predicted_tags"]

    @property
    def labels(self) -> list[str]:
        """The entity types, plain tags or classes that it may give. A segmenter has none."""
        return self.space.scheme.labels(self.predicted_tags)

    @property
    def domains(self) -> list[str]:
        """The domains or annotators whose own labels it can predict."""
        return list(self.network.manifest["domains"])

    @property
    def text_fields(self) -> list[str]:
        """The names of an item's several texts, in order. It is empty if the model reads one text."""
        return self.network.manifest.get("text_fields", [])

    def known_domain(self, domain: Optional[str]) -> Optional[str]:
        """Return the model's own name for a domain. Raises `InputError` if it cannot predict for that."""
        if domain is None or domain in self.domains:
            return domain
        if pseudonym(domain) in self.domains:
            return pseudonym(domain)
        remedy = "Name no domain, or train a model for that one with `init --for DOMAIN`"
        if self.domains:
            remedy = f"It has: {', '.join(self.domains)}"
        raise InputError(f"The model has no domain {domain!r}. {remedy}.")

    def tag(
        self, text: Any, domain: Optional[str] = None, text_field: Union[str, Sequence[str], None] = None
    ) -> Any:
        """Run the model on one item, or on many, which is much faster than a call for each.

        Args:
            text: One item: a string, a dict, or for a model of several texts a tuple of them. Or many: a
                list of those or of lists of tokens, a column, or a table such as a pandas data frame.
            domain: Whose labels to predict, of the model's `domains`.
            text_field: The key or column that holds the text, or several. By default they are those of
                training for a model of several texts, and else the one that plainly holds text.

        Returns:
            A `Prediction` for one item, and for many a list with one for each item or row, in order.
        """
        is_pair = self.text_fields and isinstance(text, tuple) and all(isinstance(each, str) for each in text)
        if is_pair or isinstance(text, (str, Mapping)):
            return self.tag([text], domain, text_field)[0]
        fields = text_field.split(",") if isinstance(text_field, str) else text_field or self.text_fields
        with collector_paused():
            requests = requests_in(text, fields, takes_pairs=bool(self.text_fields))
            return self._predict(requests, self.known_domain(domain) or self.domain)

    def predict(self, sentence: str) -> Prediction:
        """Answer one text, under the name that AllenNLP's own taggers and classifiers have for that."""
        return self.tag(sentence)

    def predict_json(self, inputs: dict[str, Any]) -> Prediction:
        """Answer an object with `sentence`, `tokens` or `features`, and perhaps a `domain` and an `id`."""
        return self.predict_batch_json([inputs])[0]

    def predict_batch_json(self, inputs: list[dict[str, Any]]) -> list[Prediction]:
        """Return `predict_json`'s answer for each object, in order."""
        requests = [Request.of_json(each, self.text_fields, self.classifies) for each in inputs]
        domains = [self.known_domain(each.get("domain")) or self.domain for each in inputs]
        predictions = _by_domain(self._predict, requests, domains)
        return list(map(with_id, predictions, (each.get("id") for each in inputs)))

    def tag_records(self, records: Sequence[Any]) -> list[Prediction]:
        """Return a prediction for each `Record`, in order. Their labels are ignored."""
        return _by_domain(self._predict, map(Request.of_record, records), map(self._domain_of, records))

    def doubts(self, records: Sequence[Any]) -> list[ndarray]:
        """Return, for each tag that `tag_records` gives a record, the chance that it is wrong."""
        return _by_domain(self._doubt, map(Request.of_record, records), map(self._domain_of, records))

    def inputs(self, requests: Sequence[Request]) -> Arrays:
        """Return the network's inputs for one batch of records, each read whole."""
        return self.network.index([request.tokens for request in requests])

    def _domain_of(self, record: Any) -> Optional[str]:
        """Return the domain whose labels a record gets.

        A record's own domain only says where its text is from, so this is the model's setting.
        """
        return self.domain

    def _weighs_sources(self, domain: Optional[str]) -> bool:
        """Whether predictions have `source_weights`, which are ConNet's attention."""
        return domain is None and bool(self.network.manifest["attended"])

    def _predict(self, requests: Sequence[Request], domain: Optional[str]) -> list[Prediction]:
        """Return an answer for each request, in order. Each task implements this and `_doubt`."""
        raise NotImplementedError

    def _doubt(self, requests: Sequence[Request], domain: Optional[str]) -> list[ndarray]:
        """Return, for each tag or class of each request's answer, the chance that it is wrong."""
        raise NotImplementedError


@collector_paused()
def _by_domain(
    answer: Callable[[list[Request], Optional[str]], list[Result]],
    requests: Iterable[Request],
    domains: Iterable[Optional[str]],
) -> list[Result]:
    """Call `answer` once for each domain with its requests, and return the results in the given order."""
    order, groups = list(domains), defaultdict(list)
    for request, domain in zip(requests, order, strict=True):
        groups[domain].append(request)
    results = {domain: iter(answer(own, domain)) for domain, own in groups.items()}
    return [next(results[domain]) for domain in order]
