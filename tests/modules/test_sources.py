"""Each source model's loss against its formula, summed over every tag sequence."""

import itertools
import math

import pytest
import torch
from allennlp.common import Params
from allennlp.data import Vocabulary

from allennlp_multisource import plugin  # noqa: F401
from allennlp_multisource.data.label_batch import LabelBatch
from allennlp_multisource.kernels.chain_loops import FORBIDDEN
from allennlp_multisource.modules.sources.base import Encoded, SourceModel

LENGTHS, TAGS = [3, 2], 3
PAIRS = [(0, 0, [1, 0, 2]), (0, 2, [1, 1, 0]), (1, 1, [2, 0])]  # sentence, source, tags
LABELS = LabelBatch(
    *map(torch.tensor, zip(*[(row, source, [*tags, -1][:3]) for row, source, tags in PAIRS], strict=True))
)


def build(**params):
    torch.manual_seed(0)
    names = {"labels": ["X", "Y", "Z"], "source_labels": ["a", "b", "c"], "scheme_labels": ["plain"]}
    model = SourceModel.from_params(Params(params), vocab=Vocabulary(tokens_to_add=names), input_dim=4)
    for parameter in model.parameters():
        torch.nn.init.normal_(parameter, std=0.7)
    return model, Encoded(torch.randn(2, 3, 4), torch.tensor(LENGTHS))


def emissions_of(model, states, row):
    scores = model.projection(states[row, : LENGTHS[row]])
    scores[0] += model.crf.edges[0]
    scores[-1] += model.crf.edges[1]
    return scores


def all_scores(emissions, transitions):
    return {
        path: sum(emissions[t, tag] for t, tag in enumerate(path))
        + sum(transitions[step] for step in itertools.pairwise(path))
        for path in itertools.product(range(TAGS), repeat=len(emissions))
    }


def log_sum(scores):
    return torch.stack(list(scores)).logsumexp(0)


def log_probability(emissions, transitions, tags):
    scores = all_scores(emissions, transitions)
    return scores[tuple(tags)] - log_sum(scores.values())


def head(name, model, states, row, source):
    """Source `source`'s emissions and transitions, written out from the definitions."""
    emissions, transitions = emissions_of(model, states, row), model.crf.transitions
    own_states = states[row, : LENGTHS[row]]
    if name == "pooled":
        return emissions, transitions
    if name == "crowd_add":
        return emissions + model.vectors[source], transitions
    if name == "crowd_cat":
        joined = torch.cat([own_states, model.vectors[source].expand(len(own_states), -1)], 1)
        weights = torch.cat([model.projection.weight, model.vector_projection.weight], 1)
        return emissions - own_states @ model.projection.weight.T + joined @ weights.T, transitions
    if name == "heads":
        own = own_states @ model.head_weights[source] + model.head_biases[source]
        return emissions + own, transitions + model.head_transitions[source]
    matrix = model.matrices[source]
    if name == "crowd_layer":
        return model.projection(own_states).softmax(1) @ matrix, torch.zeros(TAGS, TAGS)
    if model.apply_to == {"hidden"}:
        return emissions_of(model, states @ matrix, row), transitions
    return (
        emissions @ matrix if "emissions" in model.apply_to else emissions,
        transitions @ matrix if "transitions" in model.apply_to else transitions,
    )


@pytest.mark.parametrize(
    "params",
    [{"type": name} for name in ("pooled", "matrix", "crowd_add", "crowd_cat", "heads", "crowd_layer")]
    + [{"type": "matrix", "apply_to": [place]} for place in ("emissions", "transitions", "hidden")],
    ids=str,
)
def test_the_loss_is_the_sum_of_each_sources_log_likelihood(params):
    model, encoded = build(**params)
    terms = [
        log_probability(*head(params["type"], model, encoded.states, row, source), tags)
        for row, source, tags in PAIRS
    ]
    torch.testing.assert_close(model.loss(encoded, LABELS), -sum(terms) / 2)


@pytest.mark.parametrize(
    "params",
    [{"type": "heads"}, {"type": "matrix"}]
    + [{"type": "matrix", "apply_to": [place]} for place in ("emissions", "transitions", "hidden")],
    ids=str,
)
def test_a_source_at_a_time_gives_the_same_heads(params):
    model, encoded = build(**params)
    for source, found in zip([2, 0], model.of_each(encoded, [2, 0]), strict=True):
        for row in range(2):
            emissions, transitions = head(params["type"], model, encoded.states, row, source)
            torch.testing.assert_close(found.emissions[row, : LENGTHS[row]], emissions)
            torch.testing.assert_close(found.transitions.expand(2, -1, -1)[row], transitions)


def test_attention_mixes_the_matrices_by_the_sentences_ends():
    model, encoded = build(type="matrix")
    model.attention.restrict([0, 2])
    summary = torch.cat([encoded.states[1, 1, :2], encoded.states[1, 0, 2:]])
    first, third = (model.attention.query[[0, 2]] @ summary).softmax(0)
    mixed = first * model.matrices[0] + third * model.matrices[2]
    expected = log_probability(
        emissions_of(model, encoded.states, 1) @ mixed, model.crf.transitions @ mixed, [2, 0]
    )
    truth = LabelBatch(torch.tensor([1]), torch.tensor([-1]), torch.tensor([[2, 0, -1]]))
    torch.testing.assert_close(model.loss(encoded, truth), -expected / 2)


def test_crf_ma_mixes_over_who_is_right():
    model, encoded = build(type="crf_ma")
    total = 0
    for sentence in range(2):
        own = [(source, tags) for row, source, tags in PAIRS if row == sentence]
        prior = model.reliability[[source for source, _ in own]].log_softmax(0)
        at_random = -(len(own) - 1) * LENGTHS[sentence] * math.log(TAGS)
        scores = emissions_of(model, encoded.states, sentence), model.crf.transitions
        total += log_sum(
            weight + log_probability(*scores, tags) + at_random
            for weight, (_, tags) in zip(prior, own, strict=True)
        )
    torch.testing.assert_close(model.loss(encoded, LABELS), -total / 2)


def test_neural_hidden_crf_normalises_over_true_tags_and_labels_together():
    model, encoded = build(type="latent_truth")
    truths = all_scores(emissions_of(model, encoded.states, 1), model.crf.transitions)
    joint = {
        (truth, given): score + sum(model.confusions[1][pair] for pair in zip(truth, given, strict=True))
        for truth, score in truths.items()
        for given in truths
    }
    expected = log_sum(joint.values()) - log_sum(joint[truth, (2, 0)] for truth in truths)
    torch.testing.assert_close(model.loss(encoded, LABELS.where(LABELS.rows == 1)), expected / 2)


def test_latent_truth_with_previous_labels_sums_over_the_truth():
    model, encoded = build(
        type="latent_truth", normalisation="local", previous_label=True, evidence_weight=0.5
    )

    def evidence(truth, source, tags):
        return sum(
            (
                model.confusions[source, true]
                + model.habits[source, before]
                + model.shared_habits[before, true]
            ).log_softmax(0)[given]
            for true, before, given in zip(truth, [TAGS, *tags], tags, strict=False)
        )

    total = 0
    for sentence in range(2):
        truths = all_scores(emissions_of(model, encoded.states, sentence), model.crf.transitions)
        total += log_sum(truths.values()) - log_sum(
            score + 0.5 * sum(evidence(truth, *pair[1:]) for pair in PAIRS if pair[0] == sentence)
            for truth, score in truths.items()
        )
    torch.testing.assert_close(model.loss(encoded, LABELS), total / 2)


def test_a_source_trains_all_three_heads_and_a_pseudo_label_one():
    model, encoded = build(type="tri_heads", orthogonality=0.0)
    for source, trained in ((0, [3, 4, 5]), (4, [4])):
        labels = LabelBatch(torch.tensor([0]), torch.tensor([source]), torch.tensor([[1, 0, 2]]))
        (gradient,) = torch.autograd.grad(model.loss(encoded, labels), model.head_weights)
        assert gradient.flatten(1).any(1).nonzero()[:, 0].tolist() == trained


@pytest.mark.parametrize(
    "params",
    [{"type": name} for name in ("pooled", "matrix", "heads", "crowd_layer", "crf_ma", "latent_truth")]
    + [{"type": "latent_truth", "normalisation": "local", "previous_label": True}],
    ids=str,
)
def test_an_answer_of_several_tags_is_as_likely_as_all_of_them_together(params):
    model, encoded = build(**params)
    rows, sources, tags = LABELS.where(LABELS.rows == 0)
    first, second = (torch.cat([tags[:1], torch.tensor([[1, 1, last]])]) for last in (0, 2))
    permitted = torch.nn.functional.one_hot(first, TAGS) | torch.nn.functional.one_hot(second, TAGS)
    either = torch.where(permitted > 0, 0.0, FORBIDDEN)
    losses = [2 * model.loss(encoded, LabelBatch(rows, sources, each)) for each in (first, second, either)]
    torch.testing.assert_close(-losses[2], log_sum([-losses[0], -losses[1]]))
