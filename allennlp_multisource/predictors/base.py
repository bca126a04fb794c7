"""What makes a model of `runtime` one of AllenNLP's predictors: instances, and lines of JSON in and out."""

import html
import json
from typing import Any, Optional

from allennlp.data import DatasetReader, Instance
from allennlp.models import Model
from allennlp.predictors import Predictor

from allennlp_multisource.data.stock import as_our_reader, examples_from
from allennlp_multisource.documents.findings import listed
from allennlp_multisource.errors import InputError
from allennlp_multisource.files import PathLike, write_file
from allennlp_multisource.predictors.network import TorchNetwork
from allennlp_multisource.runtime.model import TextModel
from allennlp_multisource.runtime.requests import Request
from allennlp_multisource.runtime.results import Prediction, json_line, with_id


class PluginPredictor(TextModel, Predictor):
    """A `TextModel` over the torch model of an archive. A subclass also inherits from its task's class."""

    metrics: Optional[dict[str, Any]] = None
    """Of training, for a model that `api.train` gave."""
    archive: Optional[bytes] = None
    """The content of its `model.tar.gz`, likewise."""
    network: TorchNetwork

    def __init__(
        self,
        model: Model,
        dataset_reader: DatasetReader,
        frozen: bool = True,
        batch_size: int = 256,
        language: Optional[str] = None,
        window: int = 400,
        domain: Optional[str] = None,
    ) -> None:
        Predictor.__init__(self, model, dataset_reader, frozen)
        network = TorchNetwork(model, as_our_reader(dataset_reader), self.cuda_device)
        super().__init__(network, batch_size=batch_size, domain=domain, language=language, window=window)
        self._lines_read = 0

    def save(self, path: PathLike) -> None:
        """Write the archive of a model that `api.train` gave. `api.load` and the commands open it."""
        if self.archive is None:
            raise InputError("This model was loaded from an archive. Copy that file.")
        write_file(path, self.archive)

    def __repr__(self) -> str:
        text, metrics = f"labels {listed(self.labels, 6)}" if self.labels else "words", self.metrics or {}
        if (score := metrics.get("best_validation_score")) is not None:
            text += f", dev score {100 * score:.1f} against "
            text += metrics.get("validation_against", "the given labels")
        return f"<{'Classifier' if self.classifies else 'Tagger'}: {text}>"

    def _repr_html_(self) -> str:
        return f"<pre>{html.escape(repr(self))}</pre>"

    def predict_instance(self, instance: Instance) -> Prediction:
        return self.predict_batch_instance([instance])[0]

    def predict_batch_instance(self, instances: list[Instance]) -> list[Prediction]:
        records = [example.record for example in examples_from(instances)]
        return list(map(with_id, self.tag_records(records), (record.id for record in records)))

    def load_line(self, line: str) -> dict[str, Any]:
        """Parse and check a line of `allennlp predict`'s input, so that an error can give its number."""
        self._lines_read += 1
        try:
            inputs = json.loads(line.removeprefix("\ufeff"))
            if not isinstance(inputs, dict):
                raise InputError('expected an object such as {"sentence": "..."}.')
            Request.of_json(inputs, self.text_fields, self.classifies)
            self.known_domain(inputs.get("domain"))
        except json.JSONDecodeError as error:
            raise InputError(
                f"Input {self._lines_read} is not JSON ({error.msg}). For plain text, one input a line, "
                "use `allennlp-multisource tag` or `segment`."
            ) from None
        except InputError as error:
            raise InputError(f"Input {self._lines_read}: {error}") from None
        return inputs

    def dump_line(self, outputs: Prediction) -> str:
        return json_line(outputs) + "\n"
