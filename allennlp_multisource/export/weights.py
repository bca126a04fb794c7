"""One file of weights, which an export's graphs share."""

import hashlib
from pathlib import Path

import onnx
from onnx.external_data_helper import set_external_data

WEIGHTS = "weights.bin"
_PAGE = 4096


def share_weights(graphs: Path, folder: Path) -> None:
    """Write each graph of `graphs` into `folder`. A weight that several hold is stored once.

    Every large weight moves to one file beside the graphs, where it starts at a page's edge. Equal weights
    are found by their hash.
    """
    offsets: dict[bytes, int] = {}
    with (folder / WEIGHTS).open("wb") as file:
        for path in sorted(graphs.glob("*.onnx")):
            model = onnx.load(path)
            for weight in (each for each in model.graph.initializer if len(each.raw_data) >= _PAGE):
                content = weight.raw_data
                if (key := hashlib.sha256(content).digest()) not in offsets:
                    offsets[key] = file.tell()
                    file.write(content + bytes(-len(content) % _PAGE))
                set_external_data(weight, WEIGHTS, offsets[key], len(content))
                weight.ClearField("raw_data")
            for node in model.graph.node:
                node.doc_string = ""  # where in the exporting machine's files it was traced
            (folder / path.name).write_bytes(model.SerializeToString())
