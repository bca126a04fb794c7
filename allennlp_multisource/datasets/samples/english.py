"""A small grammar of English sentences about invented people, places and organisations.

Names are drawn from syllables, so most names in a test set are new, and the same word can be a
person, a place or a team: a tagger has to use context and spelling.
"""

import json
from collections.abc import Iterable, Sequence
from random import Random
from typing import NamedTuple

from allennlp_multisource.runtime.schemes import TokenSpan

TEMPLATES = (
    "PER VERB DET ADJ NOUN in LOC on DAY .",
    "PER , DET NOUN of ORG , VERB DET NOUN .",
    "PER joined ORG after NUM years in LOC .",
    "PER met PER in LOC on DAY .",
    "PER said that DET MISC NOUN was ADJ .",
    "PER flew from LOC to LOC .",
    "ORG hired PER on DAY .",
    "ORG VERB DET NOUN with ORG .",
    "ORG beat ORG by NUM points in the EVENT .",
    "ORG ADV opened DET ADJ NOUN near LOC .",
    "shares of ORG fell NUM points on DAY .",
    "DET MISC NOUN VERB PER ADV .",
    "DET ADJ NOUN from LOC VERB ORG .",
    "DET NOUN VERB DET ADJ NOUN on DAY .",
    "DET NOUN was ADV ADJ , and PRON VERB DET NOUN .",
    "in LOC , PER VERB NUM MISC plans .",
    "PRON ADV VERB ANY .",
    "PRON will visit LOC and report to PER .",
    "ANY VERB DET NOUN .",
    "DET NOUN about ANY was ADJ .",
    "LOC will host the EVENT , PER said .",
    "PER works for ORG in LOC .",
    "PRON left ORG and moved to LOC .",
    "PRON may plan DET visit , but DET report was ADJ .",
)
WORDS = {
    "ADJ": "new old large small quiet late early local rare costly open final strange brief bright calm fair",
    "ADV": "quietly finally often rarely again suddenly gladly never soon briefly",
    "DET": "the a this that every another the the",
    "NOUN": "plan report visit office coach bridge market museum harbour minister reporter deal school "
    "factory garden singer budget village study journey letter storm library contract host",
    "PRON": "she he they we nobody someone",
    "VERB": "praised backed criticised reviewed thanked mentioned rejected signed watched planned "
    "described visited ignored welcomed studied left",
    "DAY": "Monday Tuesday Wednesday Thursday Friday Saturday Sunday",
}
FIXED = {
    "ADP": "in on of after from to with by near about for",
    "AUX": "was will may",
    "CCONJ": "and but",
    "DET": "the",
    "NOUN": "years points shares plans",
    "PUNCT": ". ,",
    "SCONJ": "that",
    "VERB": "joined met said flew hired beat opened fell host works left moved plan",
}
PART_OF = {word: part for part, words in FIXED.items() for word in words.split()}
SYLLABLES = "ba da el fen gor ha il jo ka lin ma nor o pel ra sa tor u vi wen ya zu bri cor"


class Sentence(NamedTuple):
    """A generated sentence, with its true parts of speech and entities."""

    words: list[str]
    parts: list[str]
    spans: list[TokenSpan]

    @property
    def text(self) -> str:
        return " ".join(self.words)

    def characters(self, span: TokenSpan) -> tuple[int, int]:
        """Return where a span starts and ends in `text`."""
        return len(" ".join([*self.words[: span.start], ""])), len(" ".join(self.words[: span.end]))


def _name(random: Random, endings: str) -> str:
    """Return an invented name of one or two syllables, which usually has one of the `endings`."""
    stem = "".join(random.choices(SYLLABLES.split(), k=random.choice((1, 2, 2))))
    return (stem + (random.choice(endings.split()) if random.random() < 0.7 else "n")).title()


def _entity(random: Random, kind: str) -> list[str]:
    """Return the words of an invented entity of that kind."""

    def pick(words: str, chance: float) -> list[str]:
        return [random.choice(words.split())] if random.random() < chance else []

    if kind == "PER":
        return [_name(random, "a ia o"), _name(random, "son ez ski")][random.random() < 0.3 :]
    if kind == "LOC":
        return [*pick("North Port Lake New", 0.25), _name(random, "burg ford ia ville")]
    if kind == "ORG":
        return [_name(random, "tech ex son ford"), *pick("Bank United Labs Group Airlines", 0.65)]
    if kind == "EVENT":
        return [_name(random, "ford ia"), *pick("Cup Games Open", 1)]
    return [_name(random, "ian ese ish")]


def sentence(random: Random, templates: Sequence[str] = TEMPLATES) -> Sentence:
    """Draw one of the templates, and fill its slots at random."""
    words: list[str] = []
    parts: list[str] = []
    spans = []
    for slot in random.choice(templates).split():
        slot = random.choice(("PER", "LOC", "ORG")) if slot == "ANY" else slot
        if slot in ("PER", "LOC", "ORG", "MISC", "EVENT"):
            new, part = _entity(random, slot), "ADJ" if slot == "MISC" else "PROPN"
            spans.append(TokenSpan(len(words), len(words) + len(new), slot.replace("EVENT", "MISC")))
        elif slot == "NUM":
            new, part = [str(random.randint(2, 40))], slot
        elif slot in WORDS:
            new, part = [random.choice(WORDS[slot].split())], slot.replace("DAY", "PROPN")
        else:
            is_noun = bool(parts) and parts[-1] == "DET"  # "visit" and "report" are nouns or verbs
            new, part = [slot], PART_OF.get(slot, "NOUN" if is_noun else "VERB")
        words += new
        parts += [part] * len(new)
    words[0] = words[0][0].upper() + words[0][1:]
    return Sentence(words, parts, spans)


def as_lines(lines: Iterable[str]) -> str:
    """Return the text of a file with these lines."""
    return "".join(f"{line}\n" for line in lines)


def as_blocks(blocks: Iterable[Iterable[str]]) -> str:
    """Return the text of a file with groups of lines, and an empty line after each, as in CoNLL."""
    return as_lines(map(as_lines, blocks))


def compact_json(value: object) -> str:
    return json.dumps(value, separators=(",", ":"))
