"""Judging in the page, in a real browser, and what `aggregate` makes of the saved file."""

import json
import shutil

import pytest

from allennlp_multisource import api
from allennlp_multisource.cli.main import main
from tests.aggregators.crowds import crowd
from tests.reports.pages import with_markup

sync_api = pytest.importorskip("playwright.sync_api")


@pytest.fixture(scope="module")
def browser():
    program = next(filter(None, map(shutil.which, ["chromium", "chromium-browser", "google-chrome"])), None)
    if program is None:
        pytest.skip("no Chromium on PATH")
    with sync_api.sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program)


class Judge:
    """Someone with the report open."""

    def __init__(self, page, folder):
        self.page, self.folder = page, folder

    def open(self, report):
        api.AnnotationReport(**vars(report)).save(self.folder / "report.html")
        self.page.goto((self.folder / "report.html").as_uri())
        self.page.focus("#judge")
        return report

    def press(self, keys):
        for key in keys.split():
            self.page.keyboard.press(key)

    def reads(self, part):
        return self.page.inner_text(f"#judge-{part}")

    def save(self):
        with self.page.expect_download() as download:
            self.press("s")
        download.value.save_as(path := self.folder / "judged.jsonl")
        return [json.loads(line) for line in path.read_text("utf-8").splitlines()]


@pytest.fixture
def judge(browser, tmp_path):
    context, errors = browser.new_context(offline=True), []
    page = context.new_page()
    page.on("pageerror", errors.append)
    yield Judge(page, tmp_path)
    context.close()
    assert errors == []


def marked(line):
    return [(line["text"][span["start"] : span["end"]], span["label"]) for span in line["spans"]]


@pytest.mark.parametrize("option", [["judged.jsonl", "--trusted", "judged"], ["--tune", "judged.jsonl"]])
@pytest.mark.parametrize("task", ["entities", "tags", "segmentation", "documents"])
def test_judged_records_and_no_others_overrule_the_crowd(judge, task, option, monkeypatch):
    monkeypatch.chdir(judge.folder)
    api.write(crowd(task, 40, {"ana": 0.1, "ben": 0.2, "cai": 0.4})[0], "crowd.jsonl")
    report = judge.open(api.report("crowd.jsonl", limit=10))
    expected = {}
    for card in report.relabel[:3]:
        key, answer = next(each for each in enumerate(card.labellings, 1) if each[1].spans != card.consensus)
        judge.press(f"{key} Enter")
        expected[card.number] = list(answer.spans)
    assert judge.reads("left") == "7 left" and len(judge.save()) == 3

    assert main(["aggregate", "crowd.jsonl", *option, "-o", "second.jsonl"]) == 0
    second = api.read("second.jsonl")
    assert {number: second.scheme.spans(second.records[number - 1].tags) for number in expected} == expected


@pytest.mark.parametrize(
    ("text", "language", "forward", "words"),
    [
        ("😀 👩‍🔬 met Ada Quill today", "en", "ArrowRight", "Ada Quill"),
        ("𠮷野家在北京开店", "zh", "ArrowRight", "在北"),
        ("אתמול בערב פגשתי את דנה בחיפה", "he", "ArrowLeft", "את דנה"),
    ],
)
def test_text_selected_by_keyboard_keeps_its_offsets(judge, text, language, forward, words):
    rows = [{"text": text, "annotations": {"kim": [[len(text) - 5, len(text), "X"]], "lee": []}}]
    corpus = api.read(rows, language=language)
    judge.open(api.report(corpus))
    before = sum(start < text.index(words) for start, _ in corpus.records[0].offsets)
    judge.press(f"{forward} " * (before + 1) + f"Shift+{forward} a")
    assert (words, "X") in marked(judge.save()[0])


def test_spans_are_rejected_retyped_and_nested_with_the_mouse(judge):
    text = "Bank of Holm hired Ada"
    given = {
        "kim": [[0, 12, "ORG"], [8, 12, "LOC"], [19, 22, "PER"]],
        "lee": [[0, 12, "ORG"], [19, 22, "PER"]],
    }
    judge.open(api.report([{"text": text, "annotations": given}]))
    page = judge.page
    page.click("#judge-answers button:has-text('kim')")
    page.locator("#judge-rows li:has-text('Ada') input").uncheck()
    page.locator("#judge-rows li").nth(1).locator("select").select_option("PER")
    first, last = (page.locator(f"[data-token='{number}']").bounding_box() for number in (2, 3))
    page.mouse.move(first["x"] + 3, first["y"] + first["height"] / 2)
    page.mouse.down()
    page.mouse.move(last["x"] + last["width"] / 2, last["y"] + last["height"] / 2)
    page.mouse.up()
    page.click("#judge-add")
    assert set(marked(judge.save()[0])) == {("Bank of Holm", "ORG"), ("Holm", "PER"), ("Holm hired", "LOC")}


def test_classes_are_ticked_and_the_work_survives_undo_and_reload(judge):
    votes = {"kim": ["fear", "joy"], "lee": ["joy"], "max": ["joy"]}
    judge.open(api.report([{"text": f"Text {number}", "annotations": votes} for number in range(3)]))
    judge.press("Space Enter ArrowDown Space Enter Space u")
    judge.page.reload()
    judge.page.focus("#judge")
    assert judge.reads("left") == "1 left"
    assert [line["labels"] for line in judge.save()] == [["fear", "joy"], []]


def test_users_text_stays_text(judge):
    judge.open(with_markup())
    judge.press("1 t Enter 2")
    assert "<img src=x" in judge.reads("text")
    assert judge.page.locator("img, #injected").count() == 0


def test_a_long_queue_is_worked_through(judge):
    corpus, _ = crowd("entities", 900, {"ana": 0.3, "ben": 0.4, "cai": 0.5})
    assert len(judge.open(api.report(corpus, method="mvt", limit=500)).relabel) == 500
    enter = 'document.getElementById("judge").dispatchEvent(new KeyboardEvent("keydown", { key: "Enter" }))'
    judge.page.evaluate(f"for (let n = 0; n < 500; n++) {enter}")
    assert judge.reads("left") == "0 left" and len(judge.save()) == 500
