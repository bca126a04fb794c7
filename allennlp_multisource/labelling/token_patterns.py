"""Finding spaCy's token patterns in tokenised text."""

import re
from collections.abc import Sequence

from allennlp_multisource.documents.record import Record
from allennlp_multisource.documents.text import spelled_out
from allennlp_multisource.errors import InputError
from allennlp_multisource.labelling.rule_files import Rule
from allennlp_multisource.runtime.schemes import TokenSpan
from allennlp_multisource.runtime.tokenizing import blank_pipeline, sentence_starts

_NEED_A_MODEL = {"POS", "TAG", "MORPH", "DEP", "LEMMA", "ENT_TYPE", "ENT_IOB", "ENT_ID", "ENT_KB_ID", "_"}


class TokenPatterns:
    """spaCy's `Matcher` over a record's own tokens.

    Raises `InputError`, with the rule's file and line, for a pattern that spaCy refuses or that needs a
    trained pipeline.
    """

    def __init__(self, rules: Sequence[Rule], language: str) -> None:
        from spacy.matcher import Matcher

        self.language, self.pipeline = language, blank_pipeline(language)
        self.matcher = Matcher(self.pipeline.vocab, validate=True)
        self.attributes: set[str] = set()
        for pattern, label, where in rules:
            self.attributes.update(name.upper() for token in pattern for name in token)
            if needed := _NEED_A_MODEL & self.attributes:
                raise InputError(
                    f"{where}: {min(needed)} needs a trained spaCy pipeline, and none is run. "
                    "Use attributes of the text itself, such as LOWER, SHAPE, LIKE_NUM or REGEX."
                )
            try:
                self.matcher.add(label, [pattern])
            except (ValueError, re.error) as error:
                raise InputError(
                    f"{where}: spaCy refuses this pattern. {' '.join(str(error).split())}"
                ) from None

    def find(self, record: Record) -> list[TokenSpan]:
        """Return every match in a record, including those that overlap.

        The record's own tokens become a spaCy `Doc`. Sentence starts and norms cost a pass of their own, so
        they are set only if some pattern asks for them.
        """
        from spacy.tokens import Doc

        text, offsets = spelled_out(record)
        words = [text[start:end].encode(errors="replace").decode() or " " for start, end in offsets]
        spaces = [text[end : end + 1].isspace() for _, end in offsets]
        document = Doc(self.pipeline.vocab, words, spaces)
        if self.attributes & {"IS_SENT_START", "SENT_START"}:
            starts = {0, *sentence_starts(text, offsets, self.language)}
            for token in document:
                token.is_sent_start = token.i in starts
        if "NORM" in self.attributes:  # the tokenizer sets some, such as `not` for `n't`
            norms = {(each.idx, each.text): each.norm_ for each in self.pipeline.tokenizer(document.text)}
            for token in document:
                token.norm_ = norms.get((token.idx, token.text), token.norm_)
        names = self.pipeline.vocab.strings
        return [TokenSpan(start, end, names[label]) for label, start, end in self.matcher(document)]
