"""The cross-domain samples. Each domain draws on its own part of the grammar."""

from collections import Counter
from collections.abc import Iterator
from itertools import pairwise
from random import Random

from allennlp_multisource.datasets.samples.english import TEMPLATES, Sentence, as_blocks, as_lines, sentence
from allennlp_multisource.runtime.schemes import Scheme

GENRES = ("academic", "bio", "fiction", "interview", "news", "voyage", "whow")
ONTONOTES_GENRES = ("bc", "bn", "mz", "nw", "tc", "wb")
ONTONOTES_TYPES = {"PER": "PERSON", "LOC": "GPE", "ORG": "ORG", "MISC": "NORP"}

OPINIONS = {
    "positive": "great excellent lovely superb reliable",
    "negative": "awful poor dull broken useless",
}
PRODUCTS = {  # things, praise, blame
    "books": ("novel plot author chapter", "gripping moving witty", "tedious shallow predictable"),
    "dvd": ("film cast scene ending", "gripping funny stunning", "tedious wooden noisy"),
    "electronics": ("cable screen battery remote", "fast crisp sturdy", "flimsy noisy slow"),
    "kitchen": ("kettle pan knife lid", "sharp sturdy predictable", "flimsy leaky rusty"),
}


Files = Iterator[tuple[str, str]]
"""The name and the text of each file."""


def _sentences(random: Random, domain: int, count: int) -> list[Sentence]:
    """Return sentences from the ten templates that belong to the domain of that number."""
    own = [TEMPLATES[(3 * domain + offset) % len(TEMPLATES)] for offset in range(10)]
    return [sentence(random, own) for _ in range(count)]


def _gum(random: Random) -> Files:
    """Yield CoNLL-U files of parts of speech, with the genre in each sentence's id."""
    for split, count in (("train", 40), ("dev", 10), ("test", 10)):
        blocks = [
            [f"# sent_id = GUM_{genre}_generated{split}-{number}"]
            + [
                f"{place}\t{word}\t_\t{part}\t_\t_\t_\t_\t_\t_"
                for place, (word, part) in enumerate(zip(each.words, each.parts, strict=True), 1)
            ]
            for domain, genre in enumerate(GENRES)
            for number, each in enumerate(_sentences(random, domain, count), 1)
        ]
        yield f"gum/en_gum-ud-{split}.conllu", as_blocks(blocks)


def _tweets(random: Random) -> Files:
    """Yield a CoNLL file of entities for each section. The later ones are more often in lower case."""
    for domain, section in enumerate("abefgh"):
        blocks = []
        for words, _, spans in _sentences(random, domain, 70):
            tags = Scheme.BIO.tags([span for span in spans if span.label != "MISC"], len(words))
            casual = random.random() < 0.1 * domain
            blocks.append(
                [f"{word.lower() if casual else word}\t{tag}" for word, tag in zip(words, tags, strict=True)]
            )
        yield f"btc/{section}.conll", as_blocks(blocks)


def _ontonotes_rows(document: str, part: int, each: Sentence) -> list[str]:
    """Return a sentence's lines in OntoNotes' layout, which marks an entity with brackets."""
    marks = ["*"] * len(each.words)
    for start, end, label in each.spans:
        marks[start] = f"({ONTONOTES_TYPES[label]}*"
        marks[end - 1] = marks[end - 1].removesuffix("*") + ")" if end - start == 1 else "*)"
    return [
        f"{document} {part} {place} {word} XX * - - - - {mark} -"
        for place, (word, mark) in enumerate(zip(each.words, marks, strict=True))
    ]


def _ontonotes(random: Random) -> Files:
    """Yield a file in OntoNotes' layout for each split and genre."""
    for split, count in (("train", 12), ("development", 3), ("test", 3)):
        for domain, genre in enumerate(ONTONOTES_GENRES):
            document, lines = f"{genre}/gen/00/gen_0001", []
            for part in range(2):
                lines.append(f"#begin document ({document}); part {part:03}")
                for each in _sentences(random, domain, count):
                    lines += [*_ontonotes_rows(document, part, each), ""]
                lines.append("#end document")
            yield f"ontonotes/{split}/{genre}/gen_0001.gold_conll", as_blocks([lines])


def _review(random: Random, product: str, label: str) -> str:
    """Return a review as a line of counts of its words and pairs of words, followed by its class."""
    things, praise, blame = PRODUCTS[product]
    words: list[str] = []
    for _ in range(random.randint(2, 4)):
        negated = random.random() < 0.15
        likes = ((label == "positive") == (random.random() < 0.88)) != negated
        pool = f"{OPINIONS['positive']} {praise}" if likes else f"{OPINIONS['negative']} {blame}"
        words += [random.choice(things.split()), "is", *["not"] * negated, random.choice(pool.split())]
    counts = Counter([*words, *map("_".join, pairwise(words))])
    return " ".join(f"{name}:{count}" for name, count in counts.items()) + f" #label#:{label}"


def files() -> dict[str, str]:
    """Return the samples of `gum`, `btc`, `ontonotes` and `mds`, by name."""
    random = Random(2)
    return dict([*_gum(random), *_tweets(random), *_ontonotes(random)]) | {
        f"mds/{product}/{label}.review": as_lines(_review(random, product, label) for _ in range(50))
        for product in PRODUCTS
        for label in OPINIONS
    }
