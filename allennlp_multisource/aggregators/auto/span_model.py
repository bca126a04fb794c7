"""The consensus on entities, decided span by span.

1. EM learns each source's `Skills` from the spans that sources marked.
2. Other occurrences of the marked phrases become candidates too.
3. Twice, the likely truth is counted for each word, shape and phrase, and each candidate is scored from the
   sources and the text. In between the skills are learned again, which exposes a source that marks at random.
   A trained model, if there is one, adds its own log odds.
4. Trusted labels, if there are any, teach `Corrections` to the scores, where cross-validation bears them out.
5. The spans with the best expected F1 are kept, and a span's probability is its confidence.
"""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, field
from typing import Any, NamedTuple, Optional

import numpy as np
from numpy import ndarray

from allennlp_multisource.aggregators.auto.candidates import Candidates
from allennlp_multisource.aggregators.auto.constants import (
    CERTAIN,
    SKILL_ITERATIONS,
    SPAN_WIDTHS,
    SPREAD,
    USUAL_PRICES,
    WEIGHTS,
)
from allennlp_multisource.aggregators.auto.decoding import best_prices, best_spans
from allennlp_multisource.aggregators.auto.features import CENTRED, disagreement, doubt_at, gather
from allennlp_multisource.aggregators.auto.phrases import Phrases
from allennlp_multisource.aggregators.auto.skills import Skills
from allennlp_multisource.aggregators.auto.text import Mentions, Text
from allennlp_multisource.aggregators.auto.tuning import Corrections, as_columns
from allennlp_multisource.aggregators.auto.witness import Witness
from allennlp_multisource.aggregators.base import Aggregator
from allennlp_multisource.aggregators.classic.lexicon import Lexicon, Words
from allennlp_multisource.aggregators.consensus import Consensus
from allennlp_multisource.aggregators.votes import Votes
from allennlp_multisource.files.progress import progress
from allennlp_multisource.kernels.segments import Segments


class Round(NamedTuple):
    """What was learned for one of the two rounds in which the candidates are scored."""

    skills: Skills
    mentions: Mentions
    means: ndarray  # of the `CENTRED` features
    disagreement: float


@dataclass(eq=False)
class SpanModel(Aggregator):
    """The model of `auto` for entities that do not overlap. The module's docstring has its steps.

    # Parameters

    witness : a trained model's scores for the same votes
    weights : the weight of each feature in the two rounds
    """

    witness: Optional[Witness] = None
    weights: Mapping[str, Sequence[float]] = field(default_factory=WEIGHTS.copy)

    detected, models_errors = True, False
    prices = np.array(USUAL_PRICES)
    """Those of `decoding`. Fitting sets them, but the state in an older archive has none."""

    @property
    def disagreement(self) -> float:
        """The share of marks that good sources dispute, as `features.disagreement` found it."""
        return self.rounds[-1].disagreement

    @property
    def text_weight(self) -> float:
        """How much the text counts beside the sources, from 0 to 1."""
        return doubt_at(self.disagreement)

    def _fit(self, votes: Votes) -> None:
        """Do the module's steps, and set `prices`, which decide the spans that are kept."""
        marked, words, voting = Candidates(votes), _words(votes), ~votes.select(self.trusted)
        skills, clamp = Skills.assumed(marked, voting, words.lower), self._clamp(marked)
        # Rules share words, and would confirm each other. So two people who read the text judge alone.
        people = voting & ~votes.abstains
        judged = votes.abstains.any() & (marked.read @ people > 1.5)
        for _ in progress(range(SKILL_ITERATIONS), "Weighing the sources"):
            evidence = skills.evidence(marked, voting)
            if judged.any():
                evidence[judged] = skills.evidence(marked, people)[judged]
            skills = skills.updated(marked, marked.segments.marginals(_bounded(evidence) + clamp).chosen)
        del marked, evidence
        self.rounds: list[Round] = []
        self.corrections = np.zeros(0)  # the parameters of `Corrections`, or none
        candidates, chosen = self._latest = self.chances(votes, words, skills)
        is_open = ~self._clamp(candidates).any(axis=1, keepdims=True)  # trusted spans would flatter the F1
        self.prices = best_prices(candidates, chosen * is_open, self.preference[votes.tags_with("B")])

    def _predict(self, votes: Votes) -> Consensus:
        candidates, chosen = vars(self).pop("_latest", (None, None))  # from fitting, and too large to keep
        if candidates is None or candidates.votes is not votes:
            del candidates, chosen
            candidates, chosen = self.chances(votes, _words(votes))
        kept, kind = best_spans(candidates, chosen, self.preference[votes.tags_with("B")], self.prices)
        ids = votes.tag_ids(candidates.start[kept], candidates.length[kept], kind)
        posteriors = votes.tag_posteriors(candidates.start, candidates.length, chosen)
        return Consensus(votes, ids, posteriors, chosen[kept, kind].clip(0, 1))

    def _weigh(self, features: Mapping[str, ndarray], number: int) -> Any:
        """Return the scores of a round from its features."""
        return sum(self.weights[name][number] * values for name, values in features.items())

    def chances(
        self, votes: Votes, words: Words, skills: Optional[Skills] = None
    ) -> tuple[Candidates, ndarray]:
        """Return the candidates, and the probability of each as a span of each kind.

        With `skills`, each round is learned on the way. Without, those that were fitted are used.
        """
        voting, finder = ~votes.select(self.trusted), Phrases(words)
        if skills is not None:  # every occurrence of these is a candidate
            self.phrases = np.array(finder.worth_finding(*votes.marks), object)
        further = finder.find(self.phrases.tolist())
        if self.witness:
            further = np.hstack([further, self.witness.spans(votes)])
        candidates = Candidates(votes, *further[:2])
        text = Text(candidates, words, finder.spelled(candidates.start, candidates.length))
        clamp, support = self._clamp(candidates), candidates.support(1.0 * voting)
        drawn = candidates.markers[:, None] > 0

        for number in progress(range(2), "Finding the spans"):
            features: dict[str, ndarray] = {}  # the last round's are freed first
            current = self.rounds[number].skills if skills is None else skills
            if not number:
                scores = _bounded(current.evidence(candidates, voting)) - ~support.any(axis=1, keepdims=True)
                truth = candidates.segments.marginals(scores + clamp)
            mentions = self.rounds[number].mentions if skills is None else text.mentions(truth)
            by_text = text.features(mentions, truth)
            if skills is not None:
                true = truth.chosen.sum(axis=1)
                means = np.array([true @ by_text[name][:, 0] for name in CENTRED]) / (true.sum() + 1e-9)
                noise = disagreement(candidates, truth.chosen, skills.independence)
                self.rounds.append(Round(skills, mentions, means, noise))
            features = gather(candidates, voting, current, by_text, *self.rounds[number][2:])
            del by_text
            scores = self._weigh(features, number)
            if self.witness:
                if not number:
                    without_model = candidates.segments.marginals(scores + clamp).chosen
                    added_odds = self.witness.on_spans(candidates, without_model)
                features["witness"], scores = added_odds, self.witness.crowd_factor * scores + added_odds
            truth = candidates.segments.marginals(scores + clamp)
            if skills is not None and not number:
                skills = skills.updated(candidates, truth.chosen * drawn)

        if skills is not None and len(rows := _examples(text, clamp, support)):
            examples, fold = self._corrections(candidates, features, rows), _halves(candidates, rows)
            self.corrections = examples.learn(scores[rows], clamp[rows], fold, SPAN_WIDTHS)
        if self.corrections.any() and candidates.size:
            scores += self._corrections(candidates, features, slice(None))(self.corrections)
            truth = candidates.segments.marginals(scores + clamp)
        return candidates, truth.chosen

    def _corrections(self, candidates: Candidates, features: Mapping[str, ndarray], rows: Any) -> Corrections:
        """Return what gold can correct in the scores of some candidates.

        `rows` picks the candidates. Gold can reweigh each feature and each source's marks, and shift each
        kind by the answers that were given. Every column is scaled by its entry in `SPREAD`, which says
        how far its weight may move.
        """
        votes, voting = candidates.votes, ~candidates.votes.select(self.trusted)
        source, answer = np.divmod(candidates.cells, len(votes.meaning))
        answered = candidates.answered[rows].multiply(voting[source])
        by_answer = answered @ as_columns(answer, np.arange(len(votes.meaning)))
        by_answer = by_answer.multiply(1 / np.sqrt(by_answer.sum(axis=1).A.clip(1)))
        by_cell = answered @ as_columns(candidates.cells, self.rounds[0].skills.cells)
        ones = np.ones((answered.shape[0], 1))
        return Corrections(
            Segments(candidates.start[rows], candidates.length[rows]),
            [SPREAD["bias"] * ones, *(SPREAD["feature"] * values[rows] for values in features.values())],
            SPREAD["source"] * candidates.marked[rows].multiply(voting),
            [SPREAD["kind"] * ones, SPREAD["answer"] * by_answer, SPREAD["cell"] * by_cell],
            np.eye(len(votes.span_reader.kinds)),
        )

    def _clamp(self, candidates: Candidates) -> ndarray:
        """Return what trusted labels add to each score: (candidates, kinds).

        It is far below 0 for a span that they rule out, far above for one that they give, and else 0.
        """
        votes, ruled_out = candidates.votes, self._ruled_out(candidates.votes)
        if ruled_out is None:
            return np.zeros((candidates.size, len(votes.span_reader.kinds)))
        first, inner = (ruled_out[:, votes.tags_with(prefix)] for prefix in "BI")
        forbidden = first[candidates.start] + candidates.tokens @ inner - inner[candidates.start] > 0
        demanded = candidates.tokens @ ruled_out[:, votes.outside]
        return CERTAIN * np.where(forbidden, -1.0, demanded[:, None])

    def state(self) -> dict[str, Any]:
        rounds = [
            {
                "skills": {name: np.array(each).tolist() for name, each in asdict(skills).items()},
                "mentions": [array.tolist() for each in mentions for array in (each.entries, each.counts)],
                "means": means.tolist(),
                "disagreement": noise,
            }
            for skills, mentions, means, noise in self.rounds
        ]
        return {**super().state(), "rounds": rounds, "weights": dict(self.weights)}

    def load_state(self, state: Mapping[str, Any]) -> "SpanModel":
        super().load_state(state).weights = state["weights"]
        self.rounds = [
            Round(
                Skills(**{name: np.array(values) for name, values in saved["skills"].items()}),
                _mentions([np.array(each) for each in saved["mentions"]]),
                np.array(saved["means"]),
                saved["disagreement"],
            )
            for saved in state["rounds"]
        ]
        return self


def _mentions(arrays: list[ndarray]) -> Mentions:
    """Return the lexicons whose entries and counts a state lists in turn."""
    return Mentions(*map(Lexicon, arrays[::2], arrays[1::2]))


def _words(votes: Votes) -> Words:
    """Return the sentences' words. Tags without a text get empty ones, which say nothing."""
    return Words(votes.tokens or [[""] * length for length in votes.lengths])


def _bounded(evidence: ndarray) -> ndarray:
    """Move each row of scores as a whole, so that its best stays well below a trusted label's."""
    peak = evidence.max(axis=1, keepdims=True)
    return np.maximum(evidence - peak, -CERTAIN / 4) + peak.clip(-CERTAIN / 4, CERTAIN / 4)


def _examples(text: Text, clamp: ndarray, support: ndarray) -> ndarray:
    """Return the indices of the candidates that `Corrections` may learn from.

    Trusted labels judge them, and they would have been candidates without those labels: another source marked
    them, or the same phrase elsewhere.
    """
    drawn = text.candidates.markers > 0
    phrase = text.phrase.ids
    elsewhere = (np.bincount(phrase, drawn)[phrase] > drawn) & text.can_recur
    return np.flatnonzero(clamp.any(axis=1) & (support.any(axis=1) | elsewhere))


def _halves(candidates: Candidates, rows: ndarray) -> ndarray:
    """Deal some candidates into two folds by their sentences.

    The sentences are sorted by the text that they came from or by their ids, so that what holds for one
    document alone does not pass cross-validation.
    """
    table = candidates.votes.table
    numbers, sentence = np.unique(candidates.sentence[rows], return_inverse=True)
    names = [(each.whole.text if each.whole else each.id) or "" for each in table.documents.take(numbers)]
    rank = np.argsort(np.lexsort((table.draws[numbers], np.array(names, object))))[sentence]
    return rank < np.median(rank)
