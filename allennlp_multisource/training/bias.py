"""The phase that trades precision for recall."""

import logging
from typing import Any

import torch

from allennlp_multisource.data.fields import example_of, examples_in
from allennlp_multisource.metrics.spans import Scorer
from allennlp_multisource.runtime.schemes import OUTSIDE, Scheme
from allennlp_multisource.training.context import Context
from allennlp_multisource.training.phases import Phase

logger = logging.getLogger(__name__)


@Phase.register("outside_bias")
class OutsideBiasPhase(Phase):
    """Shifts the score of `O` for the best F1 on a gold dev set.

    Crowds mostly miss entities, so a negative bias buys recall with spare precision. Without gold
    dev labels every bias stays 0.

    # Parameters

    limit : the largest shift
    by_type : then tune one more number for each entity type
    """

    def __init__(self, name: str = "bias", limit: float = 8.0, by_type: bool = False) -> None:
        super().__init__(name)
        self.limit = limit
        self.by_type = by_type

    @torch.no_grad()
    def run(self, context: Context) -> dict[str, Any]:
        """Search for the biases in steps that halve, since F1 has one peak in each bias, up to noise.

        Each step tries a move down and then up, and keeps the first that raises dev F1. The biases stay in
        the model's `tag_bias`, and are returned with the F1 that they reach.
        """
        model, chain, space = context.model.eval(), context.chain, context.chain.space
        gold = [each for each in context.validation if example_of(each).has_gold]
        if not gold or context.validation_is_held_out or space.scheme is not Scheme.BIO:
            logger.info("The bias on O stays 0: tuning it needs a dev set with gold entity labels")
            return {"outside_bias": 0.0}
        # The text is encoded once, so trying another bias costs only the decoding.
        loader = context.validation_loader.view(gold)
        batches = [(examples_in(batch["metadata"]), model.encode(**batch)) for batch in loader]

        def dev_f1() -> float:
            scorer = Scorer(Scheme.BIO)
            for examples, encoded in batches:
                path, _ = chain.best_paths(encoded)
                for example, tags in zip(examples, space.tag_names(path), strict=True):
                    example.count_matches(scorer, tags, example.references)
            return scorer.headline

        # Each step names the entity type whose tags move. That of `O` is the empty string.
        steps = [("", halvings) for halvings in range(1, 6)]
        if self.by_type:
            steps += [(name, halvings) for halvings in (3, 4, 5) for name in space.scheme.labels(space.tags)]
        before = best = dev_f1()
        for name, halvings in steps:
            chosen, step = [tag[2:] == name for tag in space.tags], self.limit / 2**halvings
            for move in (-step, step):
                chain.tag_bias[chosen] += move
                if (found := dev_f1()) > best:
                    best = found
                    break
                chain.tag_bias[chosen] -= move
        biases = dict(zip(space.tags, chain.tag_bias.tolist(), strict=True))
        logger.info("A bias of %.2f on O takes dev F1 from %.4f to %.4f", biases[OUTSIDE], before, best)
        return {"outside_bias": biases[OUTSIDE], "tag_bias": biases, "best_validation_score": best}
