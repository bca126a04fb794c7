"""What the heading of a column suggests.

A few headings name a role outright (`role_of`). Many more give hints (`hints`), which the column's values
confirm or overrule.
"""

import re
from collections.abc import Iterable
from functools import lru_cache
from typing import Optional

UNKNOWN = "?"
"""The cell of an annotator who gave no answer."""
SKIP = "_"
NO_ANNOTATOR = "(reference)"
"""In a column of annotators, the name for labels that have no source."""
GIVEN = "given: "
"""Before a source's name, in the heading of a column that only shows its answers to a judge."""
ESCAPE = "annotator:"
"""Before a heading, says that it is an annotator's name, whatever else it could mean."""

OWN_LABELS = ("tags", "ner_tags", "labels", "spans", "label", "tag", "cats")
"""The names under which we and Hugging Face write labels, the first being preferred."""
ENTITY_KEYS = ("entities", "named_entities", "ents", "ner", "extractions", "mentions")
_HEADINGS = {
    "token": "token tokens word words form char character",
    "text": "text document review content body tweet message utterance comment_text passage input_text",
    "sentence": "sentence sent sentence_id sent_id sentence_no sentence_number sentence_idx sentence_index",
    "id": "id custom_id doc doc_id document_id text_id task task_id item item_id example_id unit_id",
    "position": "position index idx token_id token_index token_idx token_no word_id word_index",
    "annotator": "annotator annotator_id worker worker_id rater coder user user_id username labeler labeller",
    "label": "tag tags label labels spans gold gold_label ner ner_tag ner_tags entity class category answer"
    " judgement judgment cats",
    "domain": "domain genre",
    "start": "start start_offset begin start_char char_start begin_offset start_idx start_index start_pos",
    "end": "end end_offset end_char char_end stop end_idx end_index end_pos",
    SKIP: "lemma notes note comment comments remark remarks suggested timestamp date time"
    " created_at updated_at url unnamed_0 confidence",
}
_ROLES = {name.replace("_", ""): role for role, names in _HEADINGS.items() for name in names.split()}
WORD = re.compile(r"\d+|[A-Z]+(?![^\W\dA-Z_])|[^\W\d_][^\W\dA-Z_]*")
"""A number or a word of a name, whether `_`, a space or a capital begins it."""

_ANNOTATOR = (
    r"ann?ot(at[oe]|ad|eer)\w*|annotation agent|raters?|coders?|[ck]odi(er|fica)\w*r\w*|codeu\w+"
    r"|judges?|ju(ez|iz|ge)|observer"
    r"|workers?|turker|labell?ers?|assessor|[eé]valua[td](e?u|o)r\w*|avaliador|valutatore|bewerter\w*|beoordelaar"
    r"|contributor|prolific pid|аннотатор|разметчик|асессор|\w*(标注[员者人]|標[註注][員者]"
    r"|评分[员者]|编码员|評価者"
    r"|作業者|アノテータ|평가자|주석자)\w*"
)
_HINTS = {
    # `rater_id`, `WorkerId`: the column names whoever answered
    "annotator": rf"\b({_ANNOTATOR})( (id|name|no|number|email))?$",
    # `coder 2`, `lf_link`, `R1`: the column is a source's, or tells of one
    "person": rf"\b({_ANNOTATOR}|user(name)?|experts?|reviewer|participant|respondent|human|ann?|anno)\b"
    r"|^(lf|rule) |^(?![qv] )([a-z]{1,3} )?\d+$",
    # facts that platforms keep about whoever answered
    "personal": r"\b(age|gender|sex|country|city|ip|e?mail|ethnicity|education|nationality|approval|skill)\b",
    # `Answer.tone`, `OUTPUT:result`: a crowd platform marks the column as an answer
    "answer": r"^(answer|output) ",
    "label": r"label|\btags?$|annotations?$|entit|answer|\bclass|categor|rating|\bscore|verdict"
    r"|judge?ment|\bvotes?$"
    r"|^(target|winner)$|etiquet|étiquet|kategor|bewertung|метка|оценка|标签|標籤|类别|ラベル|라벨",
    # what people are commonly asked about, so two such columns are hardly two people
    "subject": r"\b(sentiment|polarity|intent|topic|tone|stance|emotion|toxic\w*|relevan\w+|fluency|coherence"
    r"|quality|accuracy|clarity|helpful\w*|severity|sarcas\w+|irony|offensive\w*)s?$|^(q|v|question) \d+$",
    # numbers that items often come with. One may be what was asked, but is no person
    "fact": r"^(price|weight|likes|views|shares|retweets|stars|priority|order|rank|size|version|page|line|row"
    r"|month|week|day)$",
    # one label that was made from the others
    "final": r"\b(gold\w*|final\w*|majority|consensus|consenso|adjudicat\w+|resolved|reconciled"
    r"|agreed|truth|true"
    r"|aggregated?|endgültig|definitiv\w*|konsens|mehrheit|итог\w*)\b|最终|最終",
    # the same beside annotators, but a plain answer anywhere else
    "result": r"^(decision|resolution|outcome|result|verdict|ergebnis|resultado|résultat|risultato)$",
    "id": r"\b(id|uid|guid|uuid|key)$|^(no|nr|number|item|unit)$|编号|序号",
    "item": r"^(item|unit|case|subject|text|doc|stimulus|sentence) \d+$",
    "numbered": r"^(q|question)( \d+)+$",
    "question": r"^(question|variable|aspect|attribute|metric|measure)( (id|name))?$"
    r"|\b(dimension|criterion)( (id|name))?$",
    "status": r"\b(status|state|tainted|reject(ed)?|approved|accepted)$",
    # a stretch of the text that someone marked
    "span": r"^(entity|span|mention|highlight|quote|excerpt)( (text|string))?$|^(selected|highlighted) text$",
    # tags that a corpus has beside its entities
    "layer": r"^([ux]?pos|chunk)( ?tags?)?$",
    # about an item or an answer, and no label itself
    "aside": r"\b(conf|confiden\w+|confianza|certainty|sicherheit|prob\w*bility|trust"
    r"|(dis)?agree(ment|s)?|match|diff"
    r"|notes?|comments?|remarks?|reason\w*|rationale|explanation|justification|feedback$|time\w*|date|seconds|duration"
    r"|count|total|sum|mean|avg|average|median|std|sd|length|pred|predict\w+|url|link|split|fold|batch|approve)\b"
    r"|^(n|num|number|unnamed|column) |^(source|lang|language|author|set|year|file|filename|meta|metadata"
    r"|index|idx|rt|chance drawn)$| (at|input)$"
    r"|\b(parse|übereinstimmung|acuerdo|accord|concordancia)\b|备注|置信|一致",
    "total": r"^(grand )?(totals?|sum|summe|gesamt|mean|average|avg|count|agreement|kappa|итого"
    r"|合计|总计|合計|平均)$",
    "reply": r"^(response|reply|completion|output)$",
}


def squeezed(heading: str) -> str:
    """Return a heading in lower case and without spaces or punctuation, such as `goldlabel`."""
    return re.sub(r"[\W_]+", "", heading.casefold())


@lru_cache(maxsize=16_384)
def role_of(heading: str) -> Optional[str]:
    """Return the role that a heading names outright, such as `label` for `Gold Label`, or else `None`."""
    if heading.startswith(ESCAPE):
        return None
    if heading in (SKIP, "-", "#", "") or re.match(rf"{GIVEN}|column \d+$", heading):
        return SKIP
    return _ROLES.get(squeezed(heading))


@lru_cache(maxsize=16_384)
def hints(heading: str) -> frozenset[str]:
    """Return what a heading suggests, as keys of `_HINTS`.

    >>> sorted(hints("WorkerId")), sorted(hints("final_label"))
    (['annotator', 'id', 'person'], ['final', 'label'])
    """
    if heading.startswith(ESCAPE):
        return frozenset(["person"])
    words = " ".join(WORD.findall(heading)).casefold()
    found = {hint for hint, pattern in _HINTS.items() if re.search(pattern, words)}
    if role_of(heading) == "id":
        found.add("id")
    return frozenset(found - {"aside"} if re.match("lf |rule ", words) else found)


def hinted(headings: Iterable[str], hint: str) -> bool:
    """Whether any of some headings has a hint."""
    return any(hint in hints(heading) for heading in headings)


def family(heading: str) -> str:
    """Return a heading without the numbers and single letters that tell its columns apart.

    >>> family("Coder A"), family("coder_2"), family("second coder")
    ('coder', 'coder', 'coder')
    """
    words = [word.casefold() for word in WORD.findall(heading) if word[1:] and not word.isdigit()]
    return " ".join(word for word in words if word not in ("first", "second", "third") or not words[1:])


def annotator_heading(name: str) -> str:
    """Return a heading that is read back as this annotator, even for one who is called `text` or `final`."""
    is_misleading = role_of(name) or name.startswith(ESCAPE) or hints(name) & {"aside", "final", "annotator"}
    return ESCAPE + name if is_misleading else name
