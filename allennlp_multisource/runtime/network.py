"""What a model needs of its network, and the network of an export: ONNX graphs, with their indexers."""

import json
import os
import threading
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import repeat
from pathlib import Path
from typing import Any, NamedTuple, Optional, Protocol

import numpy as np
from numpy import ndarray

from ..errors import InputError
from .chains import ChainScores
from .decoding import SourceWeights, TagScores
from .indexing import Arrays, CharacterIds, Indexer, NgramIds, Sentences, WordIds, distinct_words, lengths_of
from .pieces import TransformerVectors, WordPieces
from .schemes import Scheme
from .statistics import RunStatistics
from .vectors import VectorTable
from .word_matches import Lexicon

FORMAT_VERSION = 3
"""Of exports. Earlier ones must still open, and each has a folder in `fixtures/exports`."""
MANIFEST, INDEXERS_FILE = "export.json", "indexers.json"
MAIN, PRIOR = "main", "prior"
"""The graph that serves when no domain is named, and the one whose marginals another may read."""
WORDS = "words"
"""The graph that fills a `WordTable`, for a tagger whose manifest has `by_word`."""
SAMPLE_WARNING = (
    "warning: this model was trained on generated sample data, and is of no use on real text. "
    "Train it on the real corpus (`allennlp-multisource download`), or on your own data (`init`)."
)


class Network(Protocol):
    """A trained network: arrays in, arrays out. It knows nothing of raw text, windows or answers."""

    manifest: dict[str, Any]
    """What it predicts, as in an export's `export.json`: its task, tags, domains, language and so on."""
    space: Any
    """Its `tags` in the order of their ids, and their `scheme`."""
    feature_ids: Optional[dict[str, int]]
    """The vocabulary, if it reads counts of features and not words."""
    pieces: Optional[WordPieces]
    """The tokenizer, if it has a transformer."""
    words_a_batch: int
    most_padding: float
    """The `BatchLimit` within which it tags fastest."""

    def index(self, sentences: Any) -> Arrays:
        """Return the inputs for a batch of sentences: their `lengths`, and each indexer's arrays."""

    def gate_inputs(self, words: list[str]) -> ndarray:
        """Return the rows of a `WordTable` for these words."""

    def tag_scores(self, inputs: Arrays, domain: Optional[str]) -> TagScores:
        """Run a network that ends in a CRF, for one of its domains or for the consensus."""

    def head_outputs(self, inputs: Arrays) -> ndarray:
        """Run a network that ends in the head for spans, or in one for classes."""


class TagSpace(NamedTuple):
    """An export's tags in the order of their ids, and their scheme."""

    scheme: Scheme
    tags: list[str]


@dataclass
class StaticWordVectors:
    """Gives each word its pretrained vector, as `vectors` of shape (sentences, length, width).

    `table` is a `VectorTable` as bytes, which are let go once they are unpacked.
    """

    table: bytes
    width: int

    def __post_init__(self) -> None:
        self._table, self.table = VectorTable.from_bytes(self.table), b""

    def __call__(self, sentences: Sentences) -> Arrays:
        words, distinct = distinct_words(sentences)
        return {"vectors": self._table.look_up(distinct, self.width).take(words, 0)}


INDEXERS: dict[str, Any] = {
    "words": WordIds,
    "characters": CharacterIds,
    "ngrams": NgramIds,
    "word_lists": Lexicon,
    "word_statistics": RunStatistics,
    "transformer": TransformerVectors,
    "static_vectors": StaticWordVectors,
}
"""Each is a dataclass, stored as its fields. A field of bytes has a file of its own."""


def find_export(folder: Path) -> Optional[Path]:
    """Return the folder that holds an exported model's files, or `None` if there is none.

    `folder` may be that folder itself, the package around it, or the folder that `export` wrote.
    """
    found = (file for pattern in ("", "model/", "*/model/") for file in folder.glob(pattern + MANIFEST))
    return next((file.parent for file in found if file.with_name(INDEXERS_FILE).exists()), None)


def read_manifest(folder: Path) -> dict[str, Any]:
    """Return an export's manifest. Raises `InputError` if its format is too new, or a file is damaged."""
    manifest = _read_json(folder / MANIFEST)
    if manifest["format"] > FORMAT_VERSION:
        raise InputError(
            f"{folder}: this model was exported in format {manifest['format']}, and this release reads up to "
            f"{FORMAT_VERSION}. Upgrade allennlp-multisource, or install the folder with pip."
        )
    for name, size in manifest["files"].items():
        if not (folder / name).is_file() or (folder / name).stat().st_size != size:
            raise _damaged(folder / name)
    return manifest


def _read_json(path: Path) -> Any:
    try:
        return json.loads(path.read_bytes())
    except ValueError:
        raise _damaged(path) from None


def _damaged(path: Path) -> InputError:
    return InputError(f"{path}: this file is missing or damaged. Copy the folder again, or export again.")


def named_weights(manifest: dict[str, Any], attention: Any) -> list[SourceWeights]:
    """Return each row of ConNet's attention, of shape (sentences, sources), with the sources' names."""
    return list(map(dict, map(zip, repeat(manifest["attended"]), attention.tolist())))


class OnnxNetwork:
    """The `Network` of an export. It pickles as its folder's path, and each process opens that once.

    A `manifest` stands in for the folder's own, while that is still being written.
    """

    words_a_batch, most_padding = 4096, 250.0

    def __init__(
        self, folder: Path, threads: Optional[int] = None, manifest: Optional[dict[str, Any]] = None
    ) -> None:
        self.folder, self.threads = folder.resolve(), threads
        self.manifest = manifest or read_manifest(folder)
        self.space = TagSpace(Scheme(self.manifest["scheme"]), self.manifest["tags"])
        self._sessions: dict[tuple[str, int], Any] = {}
        self._opening = threading.Lock()
        self.indexers = {
            name: self._indexer(**each) for name, each in _read_json(folder / INDEXERS_FILE).items()
        }
        self.pieces = next((each.pieces for each in self.indexers.values() if hasattr(each, "pieces")), None)
        self.feature_ids = getattr(self.indexers.get("features"), "ids", None)

    def _indexer(self, kind: str, settings: dict[str, Any], files: dict[str, str]) -> Indexer:
        """Make an indexer from its entry in the indexers' file. `files` hold its fields of bytes."""
        contents = {field: (self.folder / Path(name).name).read_bytes() for field, name in files.items()}
        indexer = INDEXERS[kind](**settings, **contents)
        if isinstance(indexer, TransformerVectors):
            indexer.connect(self.run)
        return indexer

    def __reduce__(self) -> tuple[Any, ...]:
        return _reopen, (self.folder, self.threads)

    def index(self, sentences: Sentences) -> Arrays:
        arrays = {
            f"{name}.{part}": array
            for name, indexer in self.indexers.items()
            for part, array in indexer(sentences).items()
        }
        return arrays | {"lengths": lengths_of(sentences)}

    def gate_inputs(self, words: list[str]) -> ndarray:
        return self.run(WORDS, self.index([words]))[0]

    def tag_scores(self, inputs: Arrays, domain: Optional[str]) -> ChainScores:
        """Run the graph of a domain, or of the consensus, and return its CRF.

        A latent-truth model's graph for a domain reads the marginals of the true tags, which ONNX does not
        compute. So the graph `PRIOR` is run first, and its marginals are worked out here.
        """
        graph, source = self.manifest["domains"].get(domain, (MAIN, 0))
        lengths = inputs["lengths"]
        inputs = inputs | {"sources": np.full_like(lengths, source)}
        if "marginals" in self.session(graph)[1]:
            emissions, transitions = self.run(PRIOR, inputs)
            inputs["marginals"] = ChainScores(emissions, transitions, lengths).marginals().astype(np.float32)
        emissions, transitions, *attention = self.run(graph, inputs)
        weights = named_weights(self.manifest, attention[0]) if attention and domain is None else ()
        return ChainScores(emissions, transitions, lengths, weights)

    def head_outputs(self, inputs: Arrays) -> ndarray:
        return self.run(MAIN, inputs)[0]

    def run(self, graph: str, arrays: Arrays) -> Sequence[ndarray]:
        """Run a graph on those of the arrays that it reads, and return its outputs."""
        session, inputs = self.session(graph)
        return session.run(None, {name: arrays[name] for name in inputs})

    def close(self) -> None:
        """Let go of the files, which Windows cannot move or delete while they are open."""
        self._sessions.clear()

    def session(self, graph: str) -> tuple[Any, list[str]]:
        """Return ONNX Runtime's session for a graph, and the names of its inputs. It is opened on first use.

        A forked process lacks its parent's threads, so it opens its own.
        """
        key = graph, os.getpid()
        with self._opening:
            if key not in self._sessions:
                import onnxruntime

                options = onnxruntime.SessionOptions()
                given = os.environ.get("OMP_NUM_THREADS", "")
                options.intra_op_num_threads = self.threads or (int(given) if given.isdecimal() else 0)
                options.log_severity_level = 4  # errors are raised anyway
                options.add_session_config_entry("session.force_spinning_stop", "1")
                path = str(self.folder / f"{graph}.onnx")
                session = onnxruntime.InferenceSession(path, options, ["CPUExecutionProvider"])
                self._sessions[key] = session, [each.name for each in session.get_inputs()]
        return self._sessions[key]


def _reopen(folder: Path, threads: Optional[int]) -> OnnxNetwork:
    """Unpickle a network. A worker gets the same one for every task, until the model is exported again."""
    if not (folder / MANIFEST).is_file():
        raise InputError(f"{folder}: a pickled model needs its export here. Put the folder on every machine.")
    return _opened(folder, threads, (folder / MANIFEST).stat().st_mtime_ns)


@lru_cache(maxsize=4)
def _opened(folder: Path, threads: Optional[int], written: int) -> OnnxNetwork:
    """Open a network once. `written`, the time of its export, is there only to be part of the cache's key."""
    return OnnxNetwork(folder, threads)
