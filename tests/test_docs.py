"""The manual's commands and code run, its links lead somewhere, and its figures and reference are current."""

import io
import json
import re
import runpy
import shlex
import subprocess
import sys
from decimal import ROUND_HALF_UP, Decimal
from itertools import zip_longest
from pathlib import Path

import pytest

from allennlp_multisource import api
from allennlp_multisource.cli.main import main
from allennlp_multisource.datasets import tutorial
from allennlp_multisource.datasets.download import BUNDLES, TERMS
from allennlp_multisource.datasets.locate import SAMPLES

ROOT = Path(__file__).parent.parent
DOWNLOADS = [*TERMS, *BUNDLES]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]


def blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", (ROOT / page).read_text("utf-8"), re.DOTALL)


@pytest.fixture
def shell(tmp_path, monkeypatch, capsys):
    """Run the lines of a script in this process, in an empty folder, and return all that they print."""
    monkeypatch.chdir(tmp_path)

    def run(script):
        for line in script.splitlines():
            echo, _, command = line.rpartition(" | ")
            typed = " ".join(shlex.split(echo)[1:])
            monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(typed.encode())))
            match shlex.split(command):
                case ["cd", folder]:
                    monkeypatch.chdir(folder)
                case ["head", "-n", count, file]:
                    print(*Path(file).read_text("utf-8").splitlines()[: int(count)], sep="\n")
                case ["python", "-m", tutorial.__name__, *words]:
                    monkeypatch.setattr("sys.argv", ["tutorial", *words])
                    tutorial.main()
                case ["allennlp-multisource", "download", name]:  # the samples stand in for it
                    assert name in DOWNLOADS
                case ["allennlp-multisource", "experiment", *words]:  # whose runs test_configs.py tries
                    assert main(["experiment", *words, "--no-train"]) == 0, line
                case ["allennlp", "train", *words]:
                    assert main(["train", *words, "-o", '{"trainer.num_epochs": 1}']) == 0, line
                case ["allennlp-multisource" | "allennlp", *words]:
                    assert main(words) == 0, line
                case _:
                    pytest.fail(f"this test cannot run: {line}")
        return "".join(capsys.readouterr())

    return run


def check_shown(shown, printed, has_model):
    """What a page shows is what was printed. A trained model's figures differ between machines."""

    def plain(text):
        return " ".join((re.sub(r"-?\d[\d.e-]*", "0", text) if has_model else text).split())

    for part in re.split(r"\n|\.\.\.", shown):
        assert plain(part) in plain(printed), printed


def follow(page, shell):
    """Run a guide's commands, compare the output that it shows, and return all that they print."""
    printed, script = [], ""
    for language, content in re.findall(
        r"```(sh|text)\n(.*?)```", (ROOT / page).read_text("utf-8"), re.DOTALL
    ):
        if language == "sh":
            printed.append(shell(script := content))
        else:
            check_shown(content, printed[-1], has_model="/run" in script)
    return "".join(printed)


def gold_scores(printed):
    return [float(score) for score in re.findall(r'"f1-measure-overall": ([\d.]+)', printed)]


def test_a_crowds_entities_become_a_tagger_that_is_improved_and_deployed(shell, capsys):
    printed = follow("docs/tutorial.md", shell) + follow("docs/tutorial-rounds.md", shell)
    assert "expert1.json: 50 of 50 records matched" in printed
    first, second = gold_scores(printed)
    assert 0.85 < first < second

    follow("docs/tutorial-deploying.md", shell)
    program = blocks("docs/tutorial-deploying.md", "python")[
        0
    ]  # .ci/exported tries it installed, and in spaCy
    done = subprocess.run([sys.executable, "-c", program], cwd="my_tagger", capture_output=True, text=True)
    assert "Kaia Torson PER" in done.stdout, done.stderr

    Path("run").symlink_to("my_project/run")
    exec(blocks("docs/prediction.md", "python")[0], {})
    exec(blocks("docs/aggregation.md", "python")[0], {})
    assert "Kaia Torson PER" in capsys.readouterr().out


def test_nested_spans(shell):
    assert '"label": "LOC", "text": "Elford"' in follow("docs/tutorial-nested.md", shell)


def test_classes_and_ratings_by_command_and_from_python(shell, capsys):
    assert '"label": "positive"' in follow("docs/tutorial-classes.md", shell)
    exec(blocks("docs/python.md", "python")[0], {})
    check_shown(blocks("docs/python.md", "text")[0], capsys.readouterr().out, has_model=True)


def test_llms_and_a_checked_sample_become_shares_with_error_bars(shell, capsys):
    page, names = "docs/tutorial-shares.md", {}
    first, *later = blocks(page, "sh")
    shell(first)
    for program, shown in zip_longest(blocks(page, "python"), blocks(page, "text"), fillvalue=""):
        exec(program, names)
        check_shown(shown, capsys.readouterr().out, has_model=False)
    complaints = names["shares"].query("label == 'complaint'").set_index("region")
    for region, simulated in {"north": 0.5, "south": 0.2}.items():
        assert complaints.low[region] < simulated < complaints.high[region]
    assert Path("shares.png").stat().st_size and "region north: complaint" in shell("".join(later))


def test_rules_and_an_llm_become_a_tagger(shell):
    printed = follow("docs/tutorial-rules.md", shell)
    assert '"label": "PER", "text": "Kaia Torson"' in printed
    assert gold_scores(printed)[0] > 0.85  # the simulated LLM alone has a recall of under 0.65


def test_the_papers(shell):
    Path("training_config").symlink_to(ROOT / "training_config")
    assert "source_weights" in follow("docs/tutorial-papers.md", shell)


def test_the_readmes_commands_are_those_of_the_guides():
    guides = sorted(ROOT.glob("docs/tutorial*.md"))
    steps = "".join(block for page in guides for block in blocks(page, "sh")).replace(" --fast", "")
    commands = [line for line in "".join(blocks("README.md", "sh")).splitlines() if "allennlp" in line]
    assert len(commands) >= 8
    assert [line for line in commands if line not in steps and not line.startswith("pip")] == []


def test_the_tutorials_files_never_replace_a_folder(shell, capsys):
    with pytest.raises(SystemExit):
        shell(f"python -m {tutorial.__name__} -o .")
    assert "Name a new folder" in capsys.readouterr().err


def test_the_recipe_for_a_source_model_works(train):
    exec(blocks("docs/architecture.md", "python")[0], {"__name__": "recipe"})
    run = train("domains/mds/concat", {"model.source_model": "temperature", "trainer.num_epochs": 1})
    assert "sources.scales" in (run / "out.log").read_text("utf-8")


def test_the_whole_configs_and_the_adaptive_loss_of_the_plugins_page(train, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    files = {
        "crowd.conll": "amt/answers.txt",
        "dev.conll": "conll2003/eng.testa",
        "news.txt": "pku/pku_dev.txt",
    }
    files |= {"clinic_train.txt": "forum/forum_train_0.1.txt", "clinic_dev.txt": "forum/forum_dev.txt"}
    for name, sample in files.items():
        Path(name).write_bytes((SAMPLES / sample).read_bytes())
    for name, text in zip(("connet", "amttl"), blocks("docs/plugin.md", "jsonnet"), strict=True):
        Path(name).write_text(text)
    connet = train(Path("connet"), {"trainer.num_epochs": 1, "dataset_reader.max_instances": 100})
    assert "source_weights" in api.load(connet).tag("Kason left")
    exec(blocks("docs/plugin.md", "python")[0], {"__name__": "my_losses"})
    amttl = train(Path("amttl"), {"trainer.num_epochs": 1, "model.adaptive_loss.type": "coral"})
    assert json.loads((amttl / "metrics.json").read_text())["training_loss-adaptive"] > 0


@pytest.fixture(scope="module")
def generator():
    return runpy.run_path(str(ROOT / "docs/make_reference.py"))


def test_every_registered_class_and_argument_is_explained(generator):
    entries = [entry for section in generator["sections"]().values() for entry in section]
    assert len(entries) > 60
    assert [entry.name for entry in entries if not entry.summary] == []
    missing = [(e.name, each.name) for e in entries for each in e.arguments if each.name not in e.meanings]
    assert missing == [], "explain these under `# Parameters`"


def test_the_reference_is_current(generator):
    for name, write in generator["PAGES"].items():
        assert (ROOT / "docs" / name).read_text("utf-8") == write(), "run: python docs/make_reference.py"


def links(text):
    """The target and the anchor of each link within the project."""
    return re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", text)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(ROOT)))
def test_links_lead_somewhere(page):
    for target, anchor in links(page.read_text("utf-8")):
        path = page.parent / target if target else page
        assert path.exists(), target
        if anchor:
            headings = re.findall(r"^#+ (.*)", path.read_text("utf-8"), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", each).lower().replace(" ", "-") for each in headings]


def test_the_readme_links_every_page():
    linked = {ROOT / target for target, _ in links(PAGES[0].read_text("utf-8"))} | {ROOT / "docs/index.md"}
    assert [page.name for page in PAGES[1:] if page not in linked] == []


def figures(text):
    return re.findall(r"(?<![\w.-])\d+\.\d+", text)


def unsupported(claim, evidence):
    """The figures of `claim` that are not one of `evidence`, rounded."""
    measured = [Decimal(each) for each in figures(evidence)]
    return [
        figure
        for figure in figures(claim)
        if all(each.quantize(Decimal(figure), ROUND_HALF_UP) != Decimal(figure) for each in measured)
    ]


def test_the_figures_of_the_readme_are_those_of_the_pages_that_it_links_to():
    results = (ROOT / "README.md").read_text("utf-8").split("## Results\n")[1].split("\n## ")[0]
    assert len(figures(results)) > 5
    evidence = ""
    for claim in re.split(r"\n(?=[-|\n])", results):
        if links(claim):
            evidence = "".join((ROOT / target).read_text("utf-8") for target, _ in links(claim))
        if row := re.match(r"\| (`\w+`)", claim):
            rows = [line for line in evidence.splitlines() if line.startswith(f"| {row[1]}")]
            assert any(not unsupported(claim, line) for line in rows), claim
        else:
            assert unsupported(claim, evidence) == [], claim
