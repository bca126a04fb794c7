"""Tell a class that someone gives for a reason from one that they tick at random."""

import re
from collections import Counter
from dataclasses import replace

import numpy as np
from numpy import ndarray

from allennlp_multisource.corpus.guessing.thresholds import FEWEST_CUE_USES, PATTERN_ODDS, SAMPLE_POSITIONS
from allennlp_multisource.documents.labels import Labels
from allennlp_multisource.documents.text import WORD_PATTERN, text_of


def follows_a_pattern(labels: Labels, answers: ndarray, has_class: ndarray) -> bool:
    """Test whether anything in a document predicts that an answer has some class.

    Both arguments are masks over all answers: those to test, and those that have the class. A cue is a word,
    or a class that another source gave. It predicts if the class's share in its documents differs from that
    in all by more than chance explains, given how many cues are tried. The bound is Chernoff's.
    """
    from scipy.special import rel_entr  # it is slow to import, and seldom needed

    # The column of scopes takes each answer's role through the sampling: 0 if it is another source's, 1 if it
    # is tested, and 2 if it also has the class.
    marked = replace(labels, answers=labels.answers._replace(scope=answers * (1 + has_class)))
    sample = marked.take(labels.per_record(answers) > 0).sample(SAMPLE_POSITIONS)
    cues: list[set[str | int]] = [
        set(re.findall(WORD_PATTERN, text_of(each).lower())) for each in sample.documents
    ]
    record, _, role = sample.answers
    is_other = role[sample.spans.answer] == 0
    for number, label in zip(
        record[sample.spans.answer][is_other], sample.spans.label[is_other], strict=True
    ):
        cues[number].add(label)
    uses, hits = (
        Counter(cue for number in record[role >= least] for cue in cues[number]) for least in (1, 2)
    )
    tried = [cue for cue, count in uses.items() if count >= FEWEST_CUE_USES]
    count, usual = np.array([uses[cue] for cue in tried]), (role == 2).sum() / (role > 0).sum()
    share = np.array([hits[cue] for cue in tried]) / count
    surprise = count * (rel_entr(share, usual) + rel_entr(1 - share, 1 - usual))
    return bool(surprise.max(initial=0) > np.log(PATTERN_ODDS * max(len(tried), 1)))
