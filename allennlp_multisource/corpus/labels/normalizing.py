"""Bring every record's tags to one scheme and one spelling, counting each repair."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import chain
from typing import Optional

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
from allennlp_multisource.documents.record import Record, Tags
from allennlp_multisource.runtime.schemes import OUTSIDE, Scheme

Labelling = tuple[Record, Optional[str], Tags]
_IGNORED = "-100"
"""Hugging Face's label for a token that the loss passes over."""
_SCHEMES = {"BIES": Scheme.BIES, "BMES": Scheme.BIES, "plain": Scheme.PLAIN}


def labellings(records: Iterable[Record]) -> Iterator[Labelling]:
    """Each list of tags with its record and annotator."""
    for record in records:
        if record.tags is not None:
            yield record, None, record.tags
        for name, tags in record.annotations.items():
            yield record, name, tags


def count_tags(rows: Iterable[Labelling]) -> Counter[str]:
    counts = Counter(chain.from_iterable(tags for _, _, tags in rows))
    return Counter({tag: count for tag, count in counts.items() if tag is not None})


def normalize_tags(files: Sequence[Sequence[Record]], options: ReadOptions, findings: Findings) -> Scheme:
    """Rewrite tags in place. All files share a scheme, but each may spell it in its own way."""
    by_file = [list(labellings(records)) for records in files]
    rows = list(chain.from_iterable(by_file))
    documents = any(record.is_document for records in files for record in records[:1])
    # An entry with several new names, or for one source, is `scoping`'s.
    label_map = {old: new for old, new in (options.label_map or {}).items() if "|" not in new}
    label_map = {without_point_zero(old): new for old, new in label_map.items()}
    counts = _rename_all(rows, label_map, documents or options.scheme == "plain", findings)
    _check_tag_count(rows, counts, options)
    if documents:
        _spell_alike(rows, {tag: tag for tag in counts}, counts, findings)
        return Scheme.PLAIN
    scheme = _SCHEMES.get(options.scheme, Scheme.BIO) if options.scheme else detect_scheme(counts)
    if options.scheme != "plain":
        _refuse_doubtful_tags(rows, counts, findings)
    if scheme is Scheme.PLAIN:
        if not options.scheme and 2 * counts[OUTSIDE] > counts.total():
            findings.note("Most tags are O but none has a prefix: if they mark entities, set `scheme` to IO")
        elif not options.scheme and all(map(str.isdigit, counts)):
            message = (
                "the tags are numbers, so no entities were read. Name them (--label-map 0=O,1=B-PER), "
                "or say that they are plain tags (--scheme plain)."
            )
            findings.warn("tags read as plain", rows[0][0].origin, message)
        return scheme
    types = {tag: name for tag in counts if (name := (entity_tag(tag) or "")[2:]) and name not in label_map}
    _spell_alike(rows, types, counts, findings)
    for file_rows in filter(None, by_file):
        _repair(file_rows, scheme, options, findings)
    if scheme is Scheme.BIO and label_map:
        _rename_types(rows, label_map, findings)
    return scheme


def _rename_all(
    rows: list[Labelling], label_map: Mapping[str, str], plain: bool, findings: Findings
) -> Counter[str]:
    """Apply the label map to whole tags, undo the habits of other programs, and count the tags."""
    counts = count_tags(rows)

    def rename(new_names: Mapping[str, str], note: str) -> None:
        """On either side, `?` is the unknown tag."""
        nonlocal counts
        names = {
            (None if old == "?" else old): (None if new == "?" else new) for old, new in new_names.items()
        }
        if None in names or names.keys() & counts.keys():
            for _, _, tags in rows:
                findings.count(note, sum(tag in names for tag in tags))
                tags[:] = [names.get(tag, tag) for tag in tags]
            counts = count_tags(rows)

    floats = {tag: whole for tag in counts if (whole := without_point_zero(tag)) != tag}
    rename(floats, "Labels such as 1.0 read as whole numbers")
    rename(label_map, "Tags renamed by the label map")
    rename({_IGNORED: "?"}, f"Labels of {_IGNORED} read as unknown")
    rename({} if plain else with_prefix_first(counts), "Tags such as PER-B read as B-PER")
    for record, annotator, tags in rows:
        if annotator is not None and not any(tags):  # they did not see the record
            del record.annotations[annotator]
    return counts


def _rename(rows: Iterable[Labelling], names: Mapping[str, Optional[str]]) -> None:
    if names:
        for _, _, tags in rows:
            tags[:] = [names.get(tag, tag) if tag is not None else None for tag in tags]


def _places(
    rows: Iterable[Labelling], wanted: Iterable[str], findings: Findings
) -> Iterator[tuple[Record, str, str]]:
    """The record, `file:line` and the tag, wherever one of the wanted tags occurs."""
    if chosen := set(wanted):
        for record, _, tags in rows:
            for index, tag in enumerate(tags):
                if tag is not None and tag in chosen:
                    yield record, findings.place(record.origin, index), tag


def _refuse(record: Record, kind: str, where: str, message: str, findings: Findings) -> None:
    findings.bad_record(kind, where, message, record.origin)
    if findings.skip_bad_records:  # so that they are not merged into another file's record
        record.tags, record.annotations = None, {}


def _refuse_doubtful_tags(rows: list[Labelling], counts: Counter[str], findings: Findings) -> None:
    for record, where, tag in _places(rows, filter(holds_several_tags, counts), findings):
        message = (
            f"{shown(tag)} is several tags in one cell. Give each annotator or layer a column, "
            "or keep one of the tags (--label-map)."
        )
        _refuse(record, "several tags in one cell", where, message, findings)
    types = {tag: name for tag in counts if (name := (entity_tag(tag) or "")[2:])}
    if any(len(name) > 1 for name in types.values()):  # else O may be the outcome of P, I and O
        for record, where, tag in _places(rows, [tag for tag in types if types[tag] == OUTSIDE], findings):
            message = (
                f"does {shown(tag)} mean O, or an entity of the type O? "
                f"Say which with `label_map` (--label-map {tag}=O, or {tag}={tag}UTCOME)."
            )
            _refuse(record, "entity of the type O", where, message, findings)


def _check_tag_count(rows: list[Labelling], counts: Counter[str], options: ReadOptions) -> None:
    if len(counts) > options.max_tags:
        first_over = list(counts)[options.max_tags]
        raise Unusable(
            "too many tags",
            next(record.origin for record, _, tags in rows if first_over in tags),
            f"there are {len(counts):,} different tags ({listed([shown(tag) for tag in counts], 4)}), and "
            f"the limit is {options.max_tags:,}. Is this raw text where tags were expected, or is the tag in "
            "another column (--columns)? If the tags are right, raise `max_tags` (--max-tags).",
        )


def _respell(tag: str, scheme: Scheme, untyped: bool, options: ReadOptions) -> Optional[str]:
    if scheme is Scheme.BIES:
        return SEGMENTATION_TAGS.get(tag.upper())
    if untyped:
        return entity_tag(tag) or entity_tag(f"{tag}-{UNTYPED}")
    return entity_tag(tag) or (f"I-{tag}" if options.scheme == "IO" else None)


def _repair(rows: list[Labelling], scheme: Scheme, options: ReadOptions, findings: Findings) -> None:
    distinct = count_tags(rows)
    untyped = all(len(tag) == 1 for tag in distinct)
    spellings = {tag: _respell(tag, scheme, untyped, options) for tag in distinct}
    for record, where, tag in _places(rows, [tag for tag in distinct if spellings[tag] is None], findings):
        expected = "O, B-PER or I-PER" if scheme is Scheme.BIO else "B, I, M, E or S"
        message = (
            f"{shown(tag)} is not a tag like {expected}. Correct it, rename it (--label-map), "
            "or set `scheme` (--scheme plain) if the tags have no structure."
        )
        _refuse(record, "tag outside the scheme", where, message, findings)
    _rename(rows, {tag: new for tag, new in spellings.items() if new != tag})
    known = [tag for tag in distinct if spellings[tag]]
    prefixes = {tag[0].upper() for tag in known}
    if scheme is Scheme.BIES:
        dialect = "BMES" if "M" in prefixes else "BI" if prefixes == {"B", "I"} else "BIES"
    else:
        dialect = options.scheme or entity_dialect(known, (tags for _, _, tags in rows))
        if untyped and prefixes - {OUTSIDE}:
            findings.note(f"The tags name no type, so their spans were given the type {UNTYPED}")
        if not {OUTSIDE, None} & set(spellings.values()) and (
            gaps := [row[0] for row in rows if None in row[2]]
        ):
            message = (
                "no tag is O, and empty cells were read as unknown. If they mean O, use --label-map '?=O'."
            )
            findings.warn("empty cells but no O", gaps[0].origin, message)
    if dialect != scheme.value:
        findings.note(f"Tags were read as {dialect} and rewritten as {scheme.value}")
    repaired: dict[tuple[Optional[str], ...], tuple[Tags, Optional[int]]] = {}
    for record, name, tags in rows:
        key = tuple(tags)
        if key not in repaired:
            repaired[key] = to_bies(key) if scheme is Scheme.BIES else to_bio(key, dialect)
        tags[:], fault = repaired[key]
        if fault is not None and dialect != "BI":
            before = key[fault - 1] if fault else "the sentence's start"
            findings.warn(
                "ill-formed tag sequence",
                findings.place(record.origin, fault),
                f"{key[fault]} after {before}{f' (annotator {name})' if name else ''} is not well-formed "
                f"{dialect} here. It was read as conlleval reads it.",
            )


def _rename_types(rows: list[Labelling], label_map: Mapping[str, str], findings: Findings) -> None:
    """This follows the repair, so that neighbouring spans stay apart when their types become one."""
    counts = count_tags(rows)
    renamed = {
        tag: OUTSIDE if label_map[tag[2:]] == OUTSIDE else tag[:2] + label_map[tag[2:]]
        for tag in counts
        if tag[2:] in label_map
    }
    for tag, new in renamed.items():
        action = "removed" if new == OUTSIDE else "renamed"
        findings.count(f"Spans {action} by the label map", counts[tag] if tag[0] == "B" else 0)
    _rename(rows, renamed)


def _spell_alike(
    rows: list[Labelling], names: Mapping[str, str], counts: Counter[str], findings: Findings
) -> None:
    """Respell a type or class that is a rarer way of typing another. `names` has the one in each tag."""
    name_counts: Counter[str] = Counter()
    for tag, name in names.items():
        name_counts[name] += counts[tag]
    usual = usual_spellings(name_counts)
    renamed = {tag: tag.removesuffix(name) + usual[name] for tag, name in names.items() if name in usual}
    for _, where, tag in _places(rows, renamed, findings):
        findings.warn("label typed in another way", where, f"{shown(tag)} was read as {shown(renamed[tag])}.")
    _rename(rows, renamed)
