"""The report on a corpus's sources, as an object that a notebook shows."""

import html
from dataclasses import dataclass
from typing import Any, Optional

from allennlp_multisource.api.arguments import python_errors
from allennlp_multisource.api.models import as_model
from allennlp_multisource.api.reading import Names, as_corpus, trusted_in, with_truth
from allennlp_multisource.corpus.corpus import Corpus
from allennlp_multisource.corpus.writers.frames import typed_classes
from allennlp_multisource.errors import InputError
from allennlp_multisource.files import PathLike, write_file
from allennlp_multisource.reports import wording
from allennlp_multisource.reports.data import Report
from allennlp_multisource.reports.tables import annotator_rows, dispute_rows


@dataclass(repr=False)
class AnnotationReport(Report):
    """Whom to trust, what the sources disagree about, and which records to judge.

    A notebook shows it as its page. Its figures are attributes, such as `alpha`, `agreement`, `annotators`,
    `flagged`, `disputed`, `gold` and `stand_ins`.
    """

    @property
    def alpha(self) -> Optional[float]:
        """Krippendorff's alpha: the ordinal one for ratings, and else the nominal one."""
        return self.agreement.headline

    @property
    def findings(self) -> list[str]:
        """What a reader should know first, in sentences."""
        return wording.findings(self)

    def annotators_frame(self) -> Any:
        """A pandas data frame with a row for each source: its work, its scores and any flag.

        `f1` is against the trusted or gold labels, with the 95% interval `f1_low` to `f1_high`. For a source
        that shares no record with those, it is agreement with the consensus. `f1_basis` says which.
        """
        import pandas

        frame = pandas.DataFrame(annotator_rows(self))
        return frame.dropna(axis="columns", how="all").assign(flag=frame.flag)

    @python_errors()
    def shares_frame(self, by: Optional[str] = None) -> Any:
        """A pandas data frame of how common each class is: `label`, `share`, `low`, `high` and `count`.

        True labels correct the `share`, and give it the 95% interval `low` to `high`. Without any, it is the
        share of the consensus's `count`, and the interval is missing.

        Args:
            by: A column of the input, or `domain`. Each of its values gets shares, in a column of that name.
        """
        import pandas

        from allennlp_multisource.reports.shares import class_shares

        frame = pandas.DataFrame(class_shares(self.aggregation, self.truth, by)).astype(
            {"low": float, "high": float}
        )
        if values := typed_classes(list(frame.label)):
            frame["label"] = frame.label.map(values)
        groups = frame.pop("group")
        if by is not None:
            frame.insert(0, f"{by}_input" if by in frame else by, groups)
        return frame

    def disputes_frame(self) -> Any:
        """A pandas data frame of the records most worth judging, with a row for each source's answer."""
        import pandas

        return pandas.DataFrame(dispute_rows(self))

    def save(self, path: PathLike) -> None:
        """Write the page, which is one file that needs no server. A name in `.json` gets the data instead."""
        from allennlp_multisource.reports.page import render_json, render_page

        write_file(path, render_json(self) if str(path).lower().endswith(".json") else render_page(self))

    def __repr__(self) -> str:
        work = (
            f"{wording.counted(self.records, self.unit)}, {wording.counted(len(self.annotators), 'source')}"
        )
        return f"<AnnotationReport: {work}, alpha {wording.decimal(self.alpha)}, {len(self.flagged)} flagged>"

    def _repr_html_(self) -> str:
        from allennlp_multisource.reports.page import render_page

        page = html.escape(render_page(self).decode())
        frame = 'title="Annotation report" sandbox="allow-scripts allow-downloads" width="100%" height="720"'
        return f'<iframe {frame} style="border: 0" srcdoc="{page}"></iframe>'


@python_errors()
def report(
    corpus: Corpus,
    gold: Any = None,
    *,
    method: Optional[str] = None,
    tune: Any = None,
    trusted: Optional[Names] = None,
    model: Any = None,
    limit: int = 50,
    title: str = "annotations",
    by: Optional[str] = None,
    **options: Any,
) -> AnnotationReport:
    """Measure each source and the consensus, and find what the sources dispute. Nothing is written.

    With `gold`, `tune` or `trusted`, scores are against those labels and have intervals. Without any, they
    are agreement with the consensus.

    Args:
        corpus: As `read` gives it, or anything that `read` takes.
        gold: True labels of a random sample, or from the queue, which the consensus does not learn from.
        method: The aggregator, `auto` by default.
        tune: True labels of some records, to learn from. Here and in `gold`, each file of a list counts.
        trusted: The sources whose labels are the truth, by name or glob.
        model: A trained model or its path, which adds likely label errors.
        limit: How many items to put in the queue for judging. A third of them are drawn at random.
        title: Of the page.
        by: A column of the input, by whose values the page groups the shares of the classes.
        **options: The arguments of the aggregator.

    Examples:
        >>> ratings = [("Fine.", 3, 4), ("Awful.", 1, 1), ("Superb.", 5, 5), ("Dull.", 2, 1)]
        >>> found = report([{"text": text, "kim": kim, "lee": lee} for text, kim, lee in ratings])
        >>> round(found.alpha, 2), found.disputed
        (0.89, 2)
    """
    from allennlp_multisource.reports.building import build_report  # Numba is slow to import

    if limit < 1:
        raise InputError("--limit must be at least 1.")
    corpus = as_corpus(corpus)
    names = trusted_in(corpus, trusted)
    corpus, truths = with_truth(corpus, tune, gold, names)
    predictions = None if model is None else as_model(model).tag_records(corpus.records)
    found = build_report(corpus, title, method, truths, predictions, limit, trusted=names, by=by, **options)
    return AnnotationReport(**vars(found))
