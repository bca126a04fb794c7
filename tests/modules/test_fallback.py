import torch

from allennlp_multisource.modules.segmentation.fallback import Fallback


def test_the_scores_are_those_of_the_formula_and_ignore_padding():
    torch.manual_seed(0)
    fallback, outputs = Fallback(6), [torch.nn.Linear(6, 4) for _ in range(3)]
    states, lengths = torch.randn(2, 5, 6), [5, 3]
    mixed = fallback(states, torch.arange(5) < torch.tensor(lengths)[:, None], outputs)
    for row, length in enumerate(lengths):
        own = states[row, :length]
        share = fallback.familiarity(own.mean(0)).sigmoid()
        expected = share * outputs[0](own) + (1 - share) * (outputs[1](own) + outputs[2](own)) / 2
        torch.testing.assert_close(mixed[row, :length], expected)
