"""Every number on which a guess about an input depends. Where none is named, a majority decides."""

from collections.abc import Iterable

# How much is looked at

SAMPLE_CHARACTERS = 1 << 17
"""The start of a file by which its format, its separator and its header are told."""
SAMPLE_LINES = 1_000
"""The most lines of that start."""
SAMPLE_CELLS = 100
"""The cells of a column that show whether it holds lists, spans or a model's replies."""
SAMPLE_ITEMS = 2_000
"""The items, drawn from the whole table, on which columns are compared."""
SAMPLE_TOKENS = 30_000
"""The tokens on which columns of tags are tested for being levels of nesting."""
MOST_COMPARED = 8
"""A column is compared with at most this many of a group, so that a crowd's sheet takes linear time."""
MOST_QUESTIONS = 6
"""How often an input is read again to find every option that it needs, before the user is asked."""

# How much is evidence

FEWEST_ROWS = 3
"""Fewer rows than this show no pattern at all."""
FEW_ROWS = 5
"""On fewer rows than this, two annotators may never agree by bad luck."""
ENOUGH = 20
"""With fewer labels than this, a column may lack a value, or agree only a little, by chance."""
NEARLY_ALL = 0.9
"""The share of rows that a rule must hold for, in a table that people typed."""
RARE = 0.05
"""Up to this share of cases are slips: corrected answers, or spans that do not fit a pattern."""

# Formats and headers

TITLE_ROWS = 12
"""The header is among the first so many rows."""
REGULAR_LINES = 0.75
"""The share of lines that have the same number of columns, in a table or a CoNLL file. A header is
at least this share as wide as the usual row."""
FITTING_ITEMS = 0.7
"""The share of items that must look like `word/TAG` or `feature:count` for a file to be of that format."""
LONGEST_WORD = 5
"""In characters, for scripts without spaces. Longer runs are clauses, so the text is not segmented."""

# Columns

PROSE_WORDS = 3
"""The fewest words that a cell of texts has on average. Without spaces, two characters count as one."""
SOME_ENTITIES = 0.2
"""A column holds entities if this share of its cells do. The others may be replies that found none."""
LONGEST_CLASS = 5
"""In words. A model's reply that is longer is no class."""
REPEATED = 0.7
"""Items have a row for each judgement if there are fewer of them than this share of the rows."""
KEPT_TOGETHER = 1 / 3
"""A column that tells items with one text apart leaves this share of the repeated rows with their item."""
LEAST_KAPPA = 0.15
"""Columns that agree less than this are not shown to answer one question."""
STANDARD_ERRORS = 1.5
"""Nor are those whose agreement is within so many standard errors of chance."""
LEAST_KAPPA_OF_FLAGS = 0.4
"""Yes-or-no columns must agree this well, since classes such as `rude` and `insult` go together too."""
GRID_MARGIN = 0.1
"""Names such as `tone_1` mark questions if columns agree this much better within them than across."""
USUAL_SUM = 0.75
"""Counts of votes add up to one number in this share of the rows. Disputed items often got more votes."""
WIDER_SCALE = 5
"""Numbers with so many times the range of a scale are on it only if most of them lie within it."""
MOST_VOTES = 1_000
"""On one item. A larger count is no count of people."""
VARIED = 1 / 3
"""Strings that are in their texts are marked spans, and no classes, if this share of them are distinct."""
OUTSIDE_SCALE = 0.2
"""A word among numbers, or a number far from the others, is questioned up to this share of the answers."""
SMALLEST_GAP = 3
"""A number is far from a scale if it is this many steps away, and as many as the scale is long."""
ABSTAINING = 2 / 3
"""Among only -1 and 1, the share of -1 above which it may be a rule's abstention."""

# Files

SHARED_BY_DOMAINS = 0.03
"""Files are domains if at most this share of their texts is in several of them."""
SHARED_BY_ANNOTATORS = 0.3
"""They are annotators if at least this share is."""
FOUND_IN_OTHERS = 0.6
"""However small a file is, it is about the others' texts if they hold this share of its own."""
LONG_TEXT = 20
"""Fewer characters than this can be in two texts by chance."""
CUT_OTHERWISE = 0.1
"""Files are cut in different places if this share of the text without an equal lies in or around others."""
SENTENCE_OPENING = 24
"""A sentence is also looked up by so many of its first characters."""
MOST_PLACES = 30
"""Of the places that have one id or sentence so many are tried, so that the search takes linear time."""

# Rules, and sources that know only some types

SAMPLE_RULE_TOKENS = 50_000
"""The tokens on which sources of spans are tested for being rules."""
RULE_COVERAGE = 0.45
"""A rule finds less than this share of what all sources find."""
RULE_MARGIN = 0.3
"""It marks a phrase again more often than that share, by this much. Whoever does so less is erratic."""
RANDOM_CONSISTENCY = 0.1
"""Spans are marked at random if fewer than this share of their phrases' other occurrences are marked."""
FEWEST_REPEATS = 10
"""Fewer recurring phrases or firings than this show nothing about a source."""
SAME_MARKS = 0.85
"""Two sources with this F1 against each other are careful people, or versions of one word list."""
FEWEST_SLIPS = 3
"""They are people if they so often pass over a phrase that they mark elsewhere."""
RULE_PURITY = 0.97
"""A rule gives its class in more than this share of its answers, so that one odd record changes nothing."""
LEAST_SURPRISE = 13.8
"""Answers are not all alike by chance if that has this negative log probability: once in a million times."""
RULE_STANDARD_ERRORS = 3
"""People give a rule's class more often where it fires than elsewhere, by so many standard errors."""
EXPECTED_SPANS = 20
"""A source does not know a type if it has none of it where others would have marked this many."""
SAMPLE_POSITIONS = 5_000
"""The documents or tokens in which cues for a class are sought."""
FEWEST_CUE_USES = 5
"""A cue in fewer documents could prove nothing, and would only add to the number of cues tried."""
PATTERN_ODDS = 100
"""Answers that are given at random seem to follow a cue once in so many times, at the most."""

# True labels

FEWEST_LACKING = 8
"""Fewer missing spans or empty records than this prove nothing against gold."""
MOST_EMPTY = 0.35
"""Gold is unfinished if it is empty in more than this share of the records where most sources agree."""
LONGEST_GAP = 15
"""So it is if it is empty in this many of them in a row."""
UNUSUAL_GAP = 5
"""A tool's export is unfinished if such a run at one end is this many times as long as any other."""
RENAMED = 1 / 3
"""A true label is another name for a source's if this share of its spans have that one's very edges."""


def share(tests: Iterable[object]) -> float:
    """The share of some tests that hold, or 0 if there are none."""
    results = list(map(bool, tests))
    return sum(results) / max(len(results), 1)


def most(tests: Iterable[object]) -> bool:
    """Whether more than half of some tests hold."""
    return share(tests) > 0.5
