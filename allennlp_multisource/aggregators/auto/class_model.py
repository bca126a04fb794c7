"""The consensus on one class a document, from annotators, rules, the text and a little gold.

    q(z)  ~  p(z | text)  ((prod_k C_k[z, y_k])  R(z)) ^ (1 / (1 + r (n - 1)))
    p(z)  ~  ((q(z) + e)  (share of the votes for z + e) ^ 0.4) ^ a  exp(-g (z - mean) ^ 2 / (2 variance))

C is each annotator's table of confusions (Dawid and Skene 1979), and R is the likelihood ratio of the rules
that fired. The power allows for n sources that err together. Even so q is too sure, since errors that the
sources share pass for the truth, and nothing in the labels shows them. So q is pooled with the vote, and e
grows with how often the sources differ. r and e also grow as the same few sources label every record, as
LLMs do, because their shared errors then never average out.

The last factor is for ratings. Their weighted mean takes over from the first factor for such sources, and on
a fine scale. Without gold, the class is one that some source gave, or a rating within the range of those.

All of this is fitted without the trusted labels. They then teach `Corrections` to log p, which calibrate it
and can choose a class that no source gave.
"""

from dataclasses import dataclass
from typing import Any, Optional

import numpy as np
from numpy import ndarray
from scipy import sparse
from scipy.special import softmax

from allennlp_multisource.aggregators.auto.confusions import ConfusionModel
from allennlp_multisource.aggregators.auto.constants import (
    ANCHOR,
    CERTAIN,
    CLASS_SPREAD,
    CLASS_WEIGHTS,
    CLASS_WIDTHS,
    CONFUSION_ITERATIONS,
    DEFAULT_WEIGHT,
    DISAGREEMENT_PRIOR,
    ERROR_CORRELATION,
    FEW_STEPS,
    FOLDS,
    KAPPA_ERRORS,
    LEAST_KAPPA,
    LEAST_SHARPNESS,
    MOST_JUDGED,
    MOST_LEARNED_CLASSES,
    NARROWNESS,
    NEAR_MISSES,
    NOT_GIVEN,
    RATER_PRIOR,
    RULE_PRECISION,
    RULE_PRECISION_PRIOR,
    SURE_WITHOUT_TEXT,
    VOTE_POWER,
)
from allennlp_multisource.aggregators.auto.ratings import fit_raters, mean_ratings
from allennlp_multisource.aggregators.auto.text_model import TextModel
from allennlp_multisource.aggregators.auto.tuning import Corrections, as_columns
from allennlp_multisource.aggregators.auto.witness import Witness
from allennlp_multisource.aggregators.base import TIE, shares
from allennlp_multisource.aggregators.consensus import Consensus
from allennlp_multisource.aggregators.votes import Votes
from allennlp_multisource.corpus.labels.class_rules import default_class
from allennlp_multisource.documents.columns import picked, rows_under
from allennlp_multisource.documents.ratings import rating_scale
from allennlp_multisource.kernels.segments import Segments


@dataclass(eq=False)
class ClassModel(ConfusionModel):
    """The model of `auto` for one class a document. The module's docstring has its formula.

    What the text says is not part of the state, so a model that was loaded goes by the sources alone.
    """

    witness: Optional[Witness] = None
    text: Optional[TextModel] = None

    # Fitting sets these, but the state in an older archive lacks them.
    weights, sharpness = CLASS_WEIGHTS, 1.0
    coverage = by_rules = 0.0
    """The share of the documents that the source of a typical answer saw, and the rules' share of answers."""
    values = corrections = np.zeros(0)
    """The value of each tag if they are ratings, and the parameters of `Corrections` if there was gold."""

    def _fit(self, votes: Votes) -> None:
        """Fit the parts of the module's formula in turn.

        First come the annotators' confusions, by EM from the vote, and then the rules, the text and any scale
        of ratings. None of these sees the trusted labels, which teach the corrections last.
        """
        sources = self._without_trusted(votes)
        table, (seen, depth) = sources.table, self._observe(sources)
        is_labelled, answers = table.answer_counts > 0, max(len(table.by_rule), 1)
        share_seen = table.per_source(None)[table.answers.source] / is_labelled.sum()
        self.coverage = np.where(table.by_rule, 1, share_seen).sum() / answers
        self.by_rules = table.by_rule.sum() / answers

        posteriors = vote = shares(sources.tally(1.0 * ~votes.abstains))
        for _ in range(CONFUSION_ITERATIONS):
            self._m_step(seen, depth, posteriors + ANCHOR * self.coverage * (vote - posteriors))
            posteriors = self._posteriors(self._evidence(sources, seen), None)
        self._fit_rules(sources, posteriors * (depth > 0))
        self.text = TextModel(table, np.where(depth > 0, posteriors, self._rules(sources)[1]), is_labelled)

        kappa = self._measure_agreement(sources)
        if is_labelled.any() and (scale := rating_scale(self.tags, self.order)):
            self._fit_ratings(sources, np.array([scale[tag] for tag in self.tags]), kappa)
        ruled_out = self._ruled_out(votes)
        if ruled_out is not None and (is_judged := ruled_out.any(axis=1) & is_labelled).any():
            is_judged &= table.draws <= np.sort(table.draws[is_judged])[:MOST_JUDGED][-1]
            self._learn(votes.on(table.take(is_judged)), ruled_out[is_judged])

    def _without_trusted(self, votes: Votes) -> Votes:
        """Return the other sources' votes, with the same tags and sources."""
        return votes.on(votes.table.only(~votes.table.by(self.trusted)).of_sources())

    def _measure_agreement(self, votes: Votes) -> float:
        """Return Fleiss's kappa, and set `sharpness` by how far it lies above what random answers give.

        Where half of the answers are rules', it stays 1, since rules for different classes cannot agree.
        """
        self._measure_disagreement(votes)
        by_chance = 1 - np.sum(shares(votes.tally().sum(axis=0, keepdims=True) + 1) ** 2) + 1e-9
        kappa, depth = 1 - self.disagreement / by_chance, votes.table.depth
        error = np.sqrt(2 * (1 - by_chance) / by_chance / (depth @ (depth - 1) + DISAGREEMENT_PRIOR))
        beyond_chance = kappa / (LEAST_KAPPA + KAPPA_ERRORS * error)
        self.sharpness = np.clip(max(beyond_chance, 2 * self.by_rules), LEAST_SHARPNESS, 1)
        return kappa

    def _fit_rules(self, votes: Votes, truth: ndarray) -> None:
        """Weigh each answer of a rule, and count the annotators' posteriors, `truth`, where it was given.

        A narrow rule is more often right, so the weight falls with the answer's count. The class that rules
        give in place of abstaining counts only where none of them fired.
        """
        fired, _ = self._observe(votes, votes.abstains)
        counts = np.zeros((len(self.sources), len(votes.permits)))
        self.rule_cells, self.rule_counts = fired.cells, fired.count(truth)
        counts.flat[fired.cells] = fired.count(np.ones(votes.size))
        self.firing_weights = counts.clip(1) ** -NARROWNESS  # (sources, answers)
        if (default := default_class(counts, votes.size)) >= 0:
            self.firing_weights[np.count_nonzero(counts, axis=1) > 1, default] *= DEFAULT_WEIGHT

    def _rules(self, votes: Votes) -> tuple[Any, Any]:
        """Return the log of R, a weighted mean over the rules that fired, and their weighted vote."""
        if not votes.abstains.any():
            return 0, 0
        fired, _ = self._observe(votes, votes.abstains)
        weights = self.firing_weights.flat[fired.cells][:, None]
        said = votes.permits[fired.cells % len(votes.permits)]  # (cells, tags)
        assumed = RULE_PRECISION * shares(said) + (1 - RULE_PRECISION) * self.class_shares
        counted = rows_under(self.rule_cells, self.rule_counts, fired.cells)
        meant = shares(counted + RULE_PRECISION_PRIOR * assumed)
        ratios = shares(fired.evidence(weights * meant / self.class_shares))
        return np.log(ratios), shares(fired.evidence(weights * said))

    def _fit_ratings(self, votes: Votes, values: ndarray, kappa: float) -> None:
        """Take the classes for ratings if the user ordered them, or if answers that differ lie close.

        Numbers are often only names. The raters' correlation is then no better than their kappa.
        """
        self.bias, self.rater_weights, self.variance, overall = fit_raters(votes, values)
        disputed = np.sum(shares(votes.tally()).max(axis=1) < 1)
        distance = self.variance / overall / (1 - kappa)
        if self.order or (disputed * distance + RATER_PRIOR) / (disputed + RATER_PRIOR) < NEAR_MISSES:
            self.values = values

    def features(self, votes: Votes) -> dict[str, ndarray]:
        """Return what the sources and the text say of each class. Each array is (documents, tags).

        `tables` is q of the module's formula, `vote` the share of the votes, and `text` the log odds from the
        words. For ratings, `mean` is the exponent of the last factor. The text is read only where the sources
        leave the class in doubt.
        """
        (seen, depth), (by_rules, rules_vote) = self._observe(votes), self._rules(votes)
        vote = np.where(depth > 0, votes.tally(1.0 * ~votes.abstains), rules_vote)
        scores = self._evidence(votes, seen) + by_rules
        scores /= 1 + ERROR_CORRELATION * self.coverage * (votes.table.depth[:, None] - 1)
        text, is_open = 0 * scores, self._posteriors(scores, None).max(axis=1) < SURE_WITHOUT_TEXT
        if self.text:
            text[is_open] = self.text.odds(votes.table.take(is_open))
        found = {"tables": self._posteriors(scores + text, None), "vote": shares(vote), "text": text}
        if len(self.values):
            mean = mean_ratings(votes, self.values, self.bias, self.rater_weights)
            found["mean"] = -((self.values - mean[:, None]) ** 2) / (2 * self.variance)
        return found

    def pooled(self, features: dict[str, ndarray]) -> ndarray:
        """Return p of the module's formula, (documents, tags), from what `features` gave.

        Each weight lies between its value for a crowd in which everyone labels a few records, and that for
        sources who all label everything. A class that no source gave is held below the best of those that
        were given.
        """
        weight = {name: np.interp(self.coverage, [0, 1], both) for name, both in self.weights.items()}
        doubt = weight["doubt"] * (self.disagreement + self.by_rules) / len(self.tags) + 1e-9
        scores = np.log(features["tables"] + doubt) + VOTE_POWER * np.log(features["vote"] + doubt)
        scores, is_given = weight["labels"] * scores, features["vote"] > 0
        if len(self.values):
            share = (1 - self.coverage**2) * self._coarseness
            scores = share * scores + (1 - share) * weight["mean"] * features["mean"]
            is_at_most = self.values[:, None] <= self.values
            is_given = (features["vote"] @ is_at_most > 0) & (features["vote"] @ is_at_most.T > 0)
        best = np.where(is_given, scores, -np.inf).max(axis=1, keepdims=True)
        scores = np.where(is_given, scores, np.minimum(scores, best + np.log(NOT_GIVEN)))
        return softmax(self.sharpness * scores, axis=1)

    @property
    def _coarseness(self) -> float:
        """How much it says that two answers are exactly alike: 1, or less on a scale with many steps."""
        return min(1, FEW_STEPS / max(len(self.values), 1)) ** 2

    def _learn(self, votes: Votes, ruled_out: ndarray) -> None:
        """Fit `corrections` to some documents, whose true classes are those that are not ruled out."""
        self.judged_cells = self._observe(votes, np.ones_like(votes.abstains))[0].cells
        commonest = np.argsort(ruled_out.sum(axis=0), kind="stable")[:MOST_LEARNED_CLASSES]
        self.directions = self._coarseness * np.eye(len(self.tags))[commonest]
        if len(self.values):  # a rating can also move up or down, and towards the middle or the ends
            standard = (self.values - self.values.mean()) / self.values.std()
            self.directions = np.vstack([self.directions, standard, standard**2 / 2])
        scores, corrections = self._correctable(votes)
        scores += CERTAIN / 4  # a document, unlike a span, must have a class
        fold = votes.table.draws % FOLDS
        self.corrections = corrections.learn(scores, -CERTAIN * ruled_out, fold, CLASS_WIDTHS)

    def _correctable(self, votes: Votes) -> tuple[ndarray, Corrections]:
        """Return log p, and what gold can correct in it.

        Gold can reweigh each feature and each source, and shift each class by what the sources answered.
        Every column is scaled by its entry in `CLASS_SPREAD`, which says how far its weight may move.
        """
        features, size, known = self.features(votes), len(self.tags), votes.labels >= 0
        scores, spread = np.log(self.pooled(features) + 1e-6), CLASS_SPREAD
        dense = [self._coarseness * spread[name] * values for name, values in features.items()]
        where = (votes.label_position * size + votes.labels)[known], votes.label_source[known]
        each = np.full(known.sum(), self._coarseness * spread["source"])
        by_source = sparse.csr_matrix((each, where), (votes.size * size, len(self.sources)))
        seen = self._observe(votes, np.ones_like(votes.abstains))[0]
        by_cell = spread["cell"] * seen.matrix @ as_columns(seen.cells, self.judged_cells)
        by_kind = [np.full((votes.size, 1), spread["kind"]), spread["answer"] * features["vote"], by_cell]
        places, dense = Segments(np.arange(votes.size), votes.lengths), [spread["sharpness"] * scores, *dense]
        return scores, Corrections(places, dense, by_source, by_kind, self.directions, always_free=1)

    def _predict(self, votes: Votes) -> Consensus:
        sources = self._without_trusted(votes)
        if len(self.corrections) and votes.size:
            scores, corrections = self._correctable(sources)
            posteriors = softmax(scores + corrections(self.corrections), axis=1)
        else:
            posteriors = self.pooled(self.features(sources))
        if self.witness:
            added_odds = self.witness.on_tags(votes, posteriors)
            posteriors = softmax(self.witness.crowd_factor * np.log(posteriors + 1e-9) + added_odds, axis=1)
        posteriors = shares(posteriors, self._ruled_out(votes))
        ids = (posteriors + TIE * self.preference).argmax(axis=1)
        return Consensus(votes, ids, posteriors, picked(posteriors, ids))
