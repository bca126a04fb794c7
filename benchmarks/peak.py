"""How near the two hottest loops of training come to the fastest multiplication that torch has here.

    python -m benchmarks.peak

The loops are a layer of the default transformer and the BiLSTM of `--fast`, each forward and backward on a
usual batch. Only their products of matrices are counted as work, at three times the forward pass.
"""

import torch
from transformers import RobertaConfig, RobertaModel

from allennlp_multisource import plugin  # noqa: F401
from allennlp_multisource.modules.embedders.packed_layers import Packing, layers_of
from allennlp_multisource.modules.encoders.lstm import BiLstm
from allennlp_multisource.modules.precision import has_bfloat16, in_bfloat16
from benchmarks.common import alternate

SIZE, WIDTH, UNITS = 1536, 768, 150


def main() -> None:
    torch.set_num_threads(1)
    layers = layers_of(RobertaModel(RobertaConfig(num_hidden_layers=1, vocab_size=10)))
    packing, pieces = Packing(torch.ones(16, 28, dtype=torch.bool), 12), torch.randn(16 * 28, WIDTH)
    lstm, words = BiLstm(UNITS, UNITS), torch.randn(32, 14, UNITS)
    square = torch.randn(SIZE, SIZE)
    blocked, halved = square.to_mkldnn(), square.bfloat16()

    def layer(bfloat16: bool) -> None:
        with in_bfloat16(bfloat16):
            packing.run(layers, pieces.requires_grad_()).sum().backward()

    layer_work, lstm_work = 3 * 24 * WIDTH**2 * len(pieces), 3 * 32 * UNITS**2 * 32 * 14
    loops = {
        "A large product, float32": (2 * SIZE**3, lambda: torch.nn.functional.linear(blocked, blocked)),
        "The transformer's layer, float32": (layer_work, lambda: layer(False)),
        "The BiLSTM, float32": (lstm_work, lambda: lstm(words.requires_grad_()).sum().backward()),
    }
    if has_bfloat16():
        loops["A large product, bfloat16"] = 2 * SIZE**3, lambda: halved @ halved
        loops["The transformer's layer, bfloat16"] = layer_work, lambda: layer(True)
    for name, seconds in alternate({name: run for name, (_, run) in loops.items()}, 5, calls=3).items():
        print(f"{name}: {loops[name][0] / seconds / 1e9:.0f} GFLOP/s")


if __name__ == "__main__":
    main()
