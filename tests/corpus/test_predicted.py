from types import SimpleNamespace

from allennlp_multisource.corpus.predicted import predicted_records
from allennlp_multisource.corpus.writers.native import record_to_json
from allennlp_multisource.documents.record import Record
from allennlp_multisource.runtime.schemes import Scheme
from allennlp_multisource.runtime.tagging import Splitting


def test_a_tagged_text_is_split_as_reading_splits_it(read):
    text = "Ada left.\n\nBob stayed.\n"
    prediction = {
        "words": ["Ada", "left", ".", "Bob", "stayed", "."],
        "tags": ["O", "O", "O", "B-PER", "O", "O"],
        "spans": [{"token_start": 3, "token_end": 4, "label": "PER", "confidence": 0.5}],
    }
    splitting = Splitting(Scheme.BIO, "en")
    model = SimpleNamespace(classifies=False, splitting=splitting, tag_records=lambda _: [prediction])
    lines = list(map(record_to_json, predicted_records(model, [Record(text=text, id="a")])))
    given = {"id": "a", "text": text, "spans": [{"start": 11, "end": 14, "label": "PER", "confidence": 0.5}]}
    assert lines == list(map(record_to_json, read([given], split_above=1).records))
    assert [(line["id"], line["after"]) for line in lines] == [("a@0", "\n\n"), ("a@11", "\n")]
