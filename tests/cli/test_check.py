import subprocess
import sys
from pathlib import Path

from allennlp_multisource.cli.main import main

SAMPLES = Path(__file__).parents[2] / "fixtures" / "inputs" / "generated"


def test_it_says_what_it_read(capsys):
    assert main(["check", str(SAMPLES / "crowd.csv")]) == 0
    lines = [" ".join(line.split()) for line in capsys.readouterr().out.splitlines()]
    assert {
        "Format: csv",
        "Scheme: BIO",
        "Sentences: 3",
        "Annotators: 2: lee (3), kim (2)",
        "Types: 3: PER (4), ORG (2), LOC (1)",
        "Problems: none",
    } <= set(lines)


def test_it_lists_every_problem(tmp_path, capsys):
    path = tmp_path / "a.conll"
    path.write_text("a B-PER\nb\nc O\nd I-LOC\ne PER\nf O\n")
    assert main(["check", str(path)]) == 1
    lines = capsys.readouterr().out.splitlines()
    assert [line.split(": ")[:2] for line in lines[:3]] == [
        [f"{path}:4", "warning"],
        [f"{path}:2", "error"],
        [f"{path}:5", "error"],
    ]
    assert lines[-1].endswith("2 errors, 1 warning")


def test_tokenised_input_needs_no_heavy_library():
    files = [str(SAMPLES / name) for name in ("crowd.conll", "crowd.csv", "crowd.jsonl", "prodigy.jsonl")]
    script = (
        "import sys; from allennlp_multisource.cli.main import main\n"
        f"status = [main([command, path]) for command in ('check', 'convert') for path in {files}]\n"
        "print(set(status), {'allennlp', 'torch', 'numpy', 'spacy'} & set(sys.modules))"
    )
    result = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True)
    assert result.stdout.splitlines()[-1] == "{0} set()"
