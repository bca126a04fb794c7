"""The ways in which files spell tags, and how each becomes well-formed BIO or BIES."""

import re
import unicodedata
from collections import Counter
from collections.abc import Collection, Iterable, Sequence
from functools import lru_cache
from sys import intern
from typing import Optional

from allennlp_multisource.corpus.guessing.thresholds import NEARLY_ALL
from allennlp_multisource.documents.record import Tags
from allennlp_multisource.runtime.schemes import OUTSIDE, Scheme

UNTYPED = "ENTITY"
"""The type of spans that are tagged with a bare `B`, `I` and `O`."""
SEGMENTATION_TAGS = {"B": "B", "I": "I", "M": "I", "E": "E", "S": "S"}
_PREFIXES = {**SEGMENTATION_TAGS, "L": "E", "U": "S"}
_ENTITY_TAG = re.compile(r"([BIMESLU])[-_]\s*(\S.*)", re.I | re.S | re.A)


@lru_cache(maxsize=4096)
def entity_tag(tag: str) -> Optional[str]:
    """Return an entity tag of any scheme as BIOES spells it, or `None` if it is no entity tag.

    >>> entity_tag("u_PER"), entity_tag("o"), entity_tag("NOUN")
    ('S-PER', 'O', None)
    """
    if tag in ("O", "o"):
        return OUTSIDE
    match = _ENTITY_TAG.fullmatch(tag)
    return match and f"{_PREFIXES[match[1].upper()]}-{match[2]}"


def without_point_zero(name: str) -> str:
    """Return `1` for `1.0`, which is what pandas or a spreadsheet makes of a whole number. Others stay."""
    return name[:-2] if re.fullmatch(r"-?[0-9]+\.0", name) else name


def with_prefix_first(tags: Collection[str]) -> dict[str, str]:
    """Return new names such as `B-PER` for `PER-B`, if most of a corpus's tags are written that way."""
    matches = [re.fullmatch(r"(.{2,})[-_]([BIMESLU])", tag) for tag in tags if len(tag) > 1]
    found = {match[0]: f"{match[2]}-{match[1]}" for match in matches if match and not entity_tag(match[0])}
    return found if 2 * len(found) > len(matches) and any(tag[0] == "B" for tag in found.values()) else {}


def holds_several_tags(cell: str) -> bool:
    """Whether a cell is like `B-ORG|B-LOC`."""
    parts = re.split(r"\s*[,;|+ ]\s*", cell)
    return len(parts) > 1 and all(map(entity_tag, parts))


def is_address(text: str) -> bool:
    """Whether a text is a URL, or the path of a file that was uploaded to Label Studio."""
    return bool(re.fullmatch(r"(/data/|[a-z][a-z0-9-]*://)\S+", text))


def folded(name: str) -> str:
    """Return a name without what typing varies: case, width, accents' encoding, a final stop."""
    return unicodedata.normalize("NFKC", name).casefold().removesuffix(".")


def usual_spellings(counts: Counter[str]) -> dict[str, str]:
    """Map each name that is a rarer way of typing another to that other.

    >>> usual_spellings(Counter({"Spam": 9, "spam.": 1, "ham": 5}))
    {'spam.': 'Spam'}
    """
    commonest = {folded(name): name for name, _ in reversed(counts.most_common())}
    return {name: usual for name in counts if (usual := commonest[folded(name)]) != name}


def is_structured(tag: str) -> bool:
    """Whether a cell can only be a tag of entities or of segmentation."""
    return entity_tag(tag) is not None or tag.upper() in SEGMENTATION_TAGS


def detect_scheme(counts: Counter[str]) -> Scheme:
    """Return the scheme that most of the counted tags belong to: BIO, BIES or plain.

    Going by most means that a few mistyped tags are reported, and do not turn all the others into plain tags.
    """
    total = counts.total()
    outside = counts["O"] + counts["o"]
    prefixed = sum(count for tag, count in counts.items() if entity_tag(tag)) - outside
    bare = sum(count for tag, count in counts.items() if tag.upper() in SEGMENTATION_TAGS)
    others = total - outside - prefixed - bare
    if bare > NEARLY_ALL * total and not (outside and {tag.upper() for tag in counts} <= set("BIO")):
        return Scheme.BIES
    # Beside tags with prefixes, a lone other tag such as `0` or `-` is meant for O.
    strangers = {tag for tag in counts if not entity_tag(tag)}
    if not others or (prefixed and (prefixed + outside >= others + bare or len(strangers) == 1)):
        return Scheme.BIO
    return Scheme.PLAIN


def entity_dialect(prefixes: set[str], sequences: Iterable[Sequence[Optional[str]]]) -> str:
    """Return the scheme of a file of entities, from its tags' prefixes and its rows respelled as BIOES."""
    if prefixes & set("LU"):
        return "BIOUL"
    if prefixes & set("ESM"):
        return "BIOES"
    # IOB1 opens a span with `B-` only straight after a span of the same type.
    opened_with_inside = False
    for sequence in sequences:
        previous: Optional[str] = OUTSIDE
        for tag in sequence:
            if tag and previous and tag != OUTSIDE and tag[2:] != previous[2:]:
                if tag[0] == "B":
                    return "BIO"
                opened_with_inside = True
            previous = tag
    return "IOB1" if opened_with_inside else "BIO"


def to_bio(tags: Sequence[Optional[str]], dialect: str) -> tuple[Tags, Optional[int]]:
    """Turn a row of BIOES tags into BIO, repairing it as the CoNLL scorer does.

    Returns the new row, and the first position that was ill-formed in the file's own scheme, `dialect`, or
    `None`. A span may go on after an unknown tag, since the annotator did not say that it starts there.
    """
    must_close, must_open = dialect in ("BIOES", "BIOUL"), dialect not in ("IOB1", "IO")
    result: Tags = []
    faults = []
    open_type: Optional[str] = ""  # empty outside a span, and None after an unknown tag
    for index, tag in enumerate(tags):
        if tag is None:
            result.append(None)
            open_type = None
            continue
        prefix, name = tag[0], tag[2:]
        continues = prefix in "IE" and open_type in (name, None)
        if not continues and ((must_close and open_type) or (must_open and prefix in "IE")):
            faults.append(index)
        result.append(tag if tag == OUTSIDE else intern(f"{'I' if continues else 'B'}-{name}"))
        open_type = name if prefix in "BI" else ""
    if must_close and open_type:
        faults.append(len(tags) - 1)
    return result, faults[0] if faults else None


def to_bies(tags: Sequence[Optional[str]]) -> tuple[Tags, Optional[int]]:
    """Return a row of segmentation tags made well-formed, and the first position that changed, or `None`."""
    result: Tags = []
    for index, tag in enumerate(tags):
        if tag is None:
            result.append(None)
            continue
        starts = tag in "BS" or index == 0 or tags[index - 1] in ("E", "S")
        ends = tag in "ES" or index == len(tags) - 1 or tags[index + 1] in ("B", "S")
        result.append(("S" if ends else "B") if starts else ("E" if ends else "I"))
    return result, next((index for index, tag in enumerate(tags) if tag != result[index]), None)
