"""Bring every document's labels to one tag scheme and one spelling, and count each repair."""

from collections import Counter
from collections.abc import Collection, Iterable, Mapping, Sequence
from functools import lru_cache, partial
from itertools import chain

from allennlp_multisource.corpus.labels.inventory import Inventory
from allennlp_multisource.corpus.labels.spellings import (
    SEGMENTATION_TAGS,
    UNTYPED,
    detect_scheme,
    entity_dialect,
    entity_tag,
    holds_several_tags,
    to_bies,
    to_bio,
    usual_spellings,
    with_prefix_first,
    without_point_zero,
)
from allennlp_multisource.corpus.options import ReadOptions
from allennlp_multisource.documents.findings import Findings, Unusable, listed, shown
from allennlp_multisource.documents.model import UNSEEN, Document
from allennlp_multisource.documents.task import Task
from allennlp_multisource.runtime.schemes import OUTSIDE, Scheme

_REMEMBERED_ROWS = 4096
"""Rows of tags often repeat, so the latest repairs are kept. Keeping all would double their memory."""
_SCHEMES = {"BIES": Scheme.BIES, "BMES": Scheme.BIES, "plain": Scheme.PLAIN}


def normalize_labels(
    files: Sequence[Sequence[Document]], options: ReadOptions, findings: Findings, spellings: Collection[str]
) -> Scheme:
    """Rewrite the labels of each file's documents in place, and return the scheme that their tags now have.

    Each file may write that scheme in its own way, such as IOB1 or BIOES. Of two ways to type a label the
    commoner wins, unless the other is in `spellings`, which has the input's labels when gold is read.
    """
    documents = list(chain.from_iterable(files))
    tags = _tags_of(documents, findings)
    names = Inventory([document for document in documents if document.task is not Task.TAGS], findings)
    # `scoping` applies the entries that give several names, or are for one source.
    entries = (options.label_map or {}).items()
    label_map = {without_point_zero(old): new for old, new in entries if "|" not in new}
    for labels in (tags, names):
        whole_numbers = {label: without_point_zero(label) for label in labels.counts}
        labels.rename(whole_numbers, "Labels such as 1.0 read as whole numbers")
        labels.rename(label_map, "Labels renamed or removed by the label map")
        labels.rename({"-100": UNSEEN}, "Labels of -100 read as unknown")  # Hugging Face's "ignore this"
        _check_count(labels, options.max_tags)
    for document in tags.documents:  # someone with only unknown tags did not see the record
        answers = document.annotations.items()
        document.annotations = {source: each for source, each in answers if any(each.tags or ())}
    if options.scheme != "plain":
        tags.rename(with_prefix_first(tags.counts), "Tags such as PER-B read as B-PER")
        _refuse_doubtful_labels(tags, names)
    scheme = Scheme.PLAIN if documents and documents[0].classifies else _scheme_of(tags, options)
    _spell_alike(tags, names, label_map, spellings, scheme)
    if scheme is not Scheme.PLAIN:
        for file in files:
            _repair(_tags_of(file, findings), scheme, options)
    # After the repair, so that neighbouring spans stay apart when their types become one.
    if scheme is Scheme.BIO and label_map:
        _rename_types(_tags_of(documents, findings), label_map)
    return scheme


def _tags_of(documents: Iterable[Document], findings: Findings) -> Inventory:
    """Return the inventory of those documents that have rows of tags."""
    return Inventory([document for document in documents if document.task is Task.TAGS], findings)


def _type_of(tag: str) -> str:
    """Return `PER` for `B-PER` or `u_PER`, and nothing for a tag that has no type."""
    return (entity_tag(tag) or "")[2:]


def _check_count(labels: Inventory, limit: int) -> None:
    """Refuse more than `limit` distinct labels, which usually means that texts were taken for labels."""
    distinct = list(labels.counts)
    for document, _, _ in labels.occurrences(distinct[limit:][:1]):
        raise Unusable(
            "too many tags",
            document.origin,
            f"there are {len(distinct):,} different tags ({listed(list(map(shown, distinct)), 4)}), and "
            f"the limit is {limit:,}. Is this raw text where tags were expected, or is the tag in "
            "another column (--columns)? If the tags are right, raise `max_tags` (--max-tags).",
        )


def _refuse_doubtful_labels(tags: Inventory, names: Inventory) -> None:
    """Refuse a cell such as `B-ORG|B-LOC`, and entities of the type `O`."""
    tags.refuse(
        set(filter(holds_several_tags, tags.counts)),
        "several tags in one cell",
        lambda tag: (
            f"{shown(tag)} is several tags in one cell. If they are nested spans, add --columns-are levels. "
            "If not, give each annotator a column, or keep one of the tags (--label-map)."
        ),
    )
    if all(len(name) < 2 for name in chain(map(_type_of, tags.counts), names.counts)):
        return  # among the types P, I and O, that is the outcome of a clinical trial

    def question(label: str) -> str:
        return (
            f"does {shown(label)} mean O, or an entity of the type O? "
            f"Say which with `label_map` (--label-map {label}=O, or {label}={label}UTCOME)."
        )

    tags.refuse({tag for tag in tags.counts if _type_of(tag) == OUTSIDE}, "entity of the type O", question)
    if names.counts[OUTSIDE] and not names.documents[0].classifies:
        names.refuse([OUTSIDE], "entity of the type O", question)


def _scheme_of(tags: Inventory, options: ReadOptions) -> Scheme:
    """Return the scheme that the option names or that most tags fit. Warn if plain tags may be entities."""
    if options.scheme:
        return _SCHEMES.get(options.scheme, Scheme.BIO)
    scheme = detect_scheme(tags.counts)
    if scheme is Scheme.PLAIN and 2 * tags.counts[OUTSIDE] > tags.counts.total():
        tags.findings.note("Most tags are O but none has a prefix: if they mark entities, set `scheme` to IO")
    elif scheme is Scheme.PLAIN and all(map(str.isdigit, tags.counts)):
        message = (
            "the tags are numbers, so no entities were read. Name them (--label-map 0=O,1=B-PER), "
            "or say that they are plain tags (--scheme plain)."
        )
        tags.findings.warn("tags read as plain", tags.documents[0].origin, message)
    return scheme


def _spell_alike(
    tags: Inventory,
    names: Inventory,
    label_map: Mapping[str, str],
    spellings: Collection[str],
    scheme: Scheme,
) -> None:
    """Give each type or class its commonest spelling, as `PER` for `per`, and warn of each change.

    `tags` are the rows of tags, and `names` the spans' types and the classes. A spelling in `spellings`
    always wins, and one that the label map gives is never changed.
    """
    types = {tag: _type_of(tag) for tag in tags.counts if scheme is Scheme.BIO}
    types = {tag: name for tag, name in types.items() if name not in label_map}
    counts = names.counts.copy()
    for tag, name in types.items():
        counts[name] += tags.counts[tag]
    counts.update(dict.fromkeys(spellings, counts.total()))
    usual = {
        rare: common for rare, common in usual_spellings(counts).items() if rare not in label_map.values()
    }
    for rare in _meant_as_typed(names, usual):
        names.findings.note(
            f"{shown(rare)} and {shown(usual.pop(rare))} were kept apart, since annotators agree on which is "
            "meant; `label_map` joins them"
        )
    usual_tags = {tag: tag.removesuffix(name) + usual[name] for tag, name in types.items() if name in usual}
    for labels, new in ((tags, usual_tags), (names, usual)):
        for _, where, old in labels.occurrences(new):
            message = f"{shown(old)} was read as {shown(new[old])}."
            labels.findings.warn("label typed in another way", where, message)
        labels.rename(new)


def _meant_as_typed(names: Inventory, usual: Mapping[str, str]) -> list[str]:
    """Return the rarer spellings that are classes of their own, as `it` may be beside `IT`.

    Annotators agree on such a spelling in at least two more documents than they mix the two in.
    """
    if not usual:
        return []
    agreed: Counter[str] = Counter()
    for document in names.documents:
        given = Counter(name for each in document.annotations.values() for name in each.classes)
        for name in given.keys() & usual.keys():
            agreed[name] += -1 if usual[name] in given else given[name] > 1
    return sorted(name for name, count in agreed.items() if count > 1)


def _repair(tags: Inventory, scheme: Scheme, options: ReadOptions) -> None:
    """Rewrite one file's tags as well-formed BIO or BIES, and warn of each row that was ill-formed.

    The dialect, such as IOB1 or BILOU, is that of the options, or else is told from all of the file's tags
    together. The rows are changed in place.
    """
    if not tags.counts:
        return
    prefixes = _respell(tags, scheme, options)
    rows = [
        (document.origin, source, annotation.tags or [])
        for document in tags.documents
        for source, annotation in document.labellings()
    ]
    if scheme is Scheme.BIES:
        dialect = "BMES" if "M" in prefixes else "BI" if prefixes == {"B", "I"} else "BIES"
    else:
        dialect = options.scheme or entity_dialect(prefixes, (row for _, _, row in rows))
        if not tags.counts[OUTSIDE] and (gaps := [origin for origin, _, row in rows if None in row]):
            message = (
                "no tag is O, and empty cells were read as unknown. If they mean O, use --label-map '?=O'."
            )
            tags.findings.warn("empty cells but no O", gaps[0], message)
    if dialect != scheme.value:
        tags.findings.note(f"Tags were read as {dialect} and rewritten as {scheme.value}")
    repair = lru_cache(_REMEMBERED_ROWS)(
        to_bies if scheme is Scheme.BIES else partial(to_bio, dialect=dialect)
    )
    for origin, source, row in rows:
        given = tuple(row)
        row[:], fault = repair(given)
        if fault is not None and dialect != "BI":
            before = given[fault - 1] if fault else "the sentence's start"
            annotator = f" (annotator {source})" if source else ""
            tags.findings.warn(
                "ill-formed tag sequence",
                tags.findings.place(origin, fault),
                f"{given[fault]} after {before}{annotator} is not well-formed {dialect} here. "
                "It was read as conlleval reads it.",
            )


def _respell(tags: Inventory, scheme: Scheme, options: ReadOptions) -> set[str]:
    """Spell each tag as BIOES or BIES does, and refuse those that fit neither.

    Returns the prefixes that the file used, by which its own scheme is told.
    """
    is_untyped = all(len(tag) == 1 for tag in tags.counts)

    def respelled(tag: str) -> str:
        if scheme is Scheme.BIES:
            return SEGMENTATION_TAGS.get(tag.upper(), UNSEEN)
        if new := entity_tag(tag):
            return new
        if is_untyped:
            tags.findings.note(f"The tags name no type, so their spans were given the type {UNTYPED}")
            return entity_tag(f"{tag}-{UNTYPED}") or UNSEEN
        return f"I-{tag}" if options.scheme == "IO" else UNSEEN

    new = {tag: respelled(tag) for tag in tags.counts}
    strange = {tag for tag in new if new[tag] == UNSEEN}
    expected = "O, B-PER or I-PER" if scheme is Scheme.BIO else "B, I, M, E or S"
    tags.refuse(
        strange,
        "tag outside the scheme",
        lambda tag: (
            f"{shown(tag)} is not a tag like {expected}. Correct it, rename it (--label-map), "
            "or set `scheme` (--scheme plain) if the tags have no structure."
        ),
    )
    tags.rename(new)
    return {tag[0].upper() for tag in new.keys() - strange}


def _rename_types(tags: Inventory, label_map: Mapping[str, str]) -> None:
    """Apply the label map to the types in well-formed BIO tags."""
    names = {}
    for old, new in label_map.items():
        action = "removed" if new == OUTSIDE else "renamed"
        tags.findings.count(f"Spans {action} by the label map", tags.counts[f"B-{old}"])
        for prefix in ("B-", "I-"):
            names[prefix + old] = new if new in (OUTSIDE, UNSEEN) else prefix + new
    tags.rename(names)
