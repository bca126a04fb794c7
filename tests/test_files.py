"""Output destroys nothing, appears whole or not at all, and keeps users' text from the terminal."""

import json
import os
import signal
import subprocess
import sys
from pathlib import Path

import pytest

from allennlp_multisource.cli.main import main
from allennlp_multisource.errors import InputError, printable
from allennlp_multisource.files import OutputFolder, atomic_write, check_outputs

PREAMBLE = "import os, sys\nfrom allennlp_multisource.files import atomic_write, show\n"


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("crowd/kim").mkdir(parents=True)
    Path("crowd/kim/a.conll").write_text("Oslo B-LOC\n")
    Path("c.conll").write_text("Oslo B-LOC\n")


def python(program, **streams):
    environment = {**os.environ, "PYTHONPATH": str(Path(__file__).parents[1])}
    return subprocess.run([sys.executable, "-c", PREAMBLE + program], env=environment, **streams).returncode


@pytest.mark.parametrize("output", ["c.conll", "./crowd/../c.conll", "new/../c.conll", "soft", "hard"])
def test_an_input_is_refused_as_output_under_any_name(output):
    Path("soft").symlink_to("c.conll")
    os.link("c.conll", "hard")
    with pytest.raises(InputError, match=r"destroy the input c.conll. Give the output another name"):
        check_outputs([output], [None, "c.conll"])


@pytest.mark.parametrize("output", ["crowd/out", "crowd/new/out", "door/out", "c.conll", "far/out"])
def test_an_output_that_the_next_run_would_read_is_refused(output):
    Path("far").mkdir()
    Path("door").symlink_to("crowd/kim")
    Path("crowd/lee.conll").symlink_to("../c.conll")
    Path("crowd/far").symlink_to("../far")
    with pytest.raises(InputError, match="inside the input folder crowd"):
        check_outputs([output], ["crowd"])


@pytest.mark.parametrize(
    ("given", "output"),
    [
        ("~/c.conll", "c.conll"),
        ("corpus:kim/a.conll", "crowd/kim/a.conll"),
        ("c.conll/member.conll", "c.conll"),  # a member of an archive
        ("doc.ann", "doc.txt"),
        ("train.json", "label.json"),
    ],
)
def test_an_input_is_known_by_any_address_and_with_the_files_read_beside_it(given, output, monkeypatch):
    monkeypatch.setenv("HOME", str(Path.cwd()))
    monkeypatch.setenv("MULTISOURCE_DATA", "crowd")
    Path(output).touch()
    with pytest.raises(InputError, match="destroy the input"):
        check_outputs([output], [given])


def test_links_within_linked_folders_are_followed_but_not_in_circles():
    Path("far").mkdir()
    Path("crowd/far").symlink_to("../far")
    Path("far/back").symlink_to("../crowd")
    Path("far/lee.conll").symlink_to("../c.conll")
    check_outputs(["out"], ["crowd"])
    with pytest.raises(InputError, match="inside the input folder crowd"):
        check_outputs(["c.conll"], ["crowd"])


def contents(folder):
    return {str(path.relative_to(folder)): path.read_text() for path in Path(folder).rglob("[!.]*.*")}


def test_in_a_folder_only_the_commands_own_unchanged_files_are_replaced_or_removed():
    OutputFolder("out", "export").write(dict.fromkeys(["a.txt", "old/b.txt", "edited.txt"], b"first"))
    OutputFolder("out", "distil").write({"other.txt": b"distil's"})
    for name in ("edited.txt", "added.txt"):
        Path("out", name).write_text("mine")
    OutputFolder("out", "export").write({"a.txt": Path("c.conll"), "added.txt": b"mine"}, remove_earlier=True)
    expected = {"a.txt": "Oslo B-LOC\n", "edited.txt": "mine", "added.txt": "mine", "other.txt": "distil's"}
    assert contents("out") == expected and not Path("out/old").exists()
    for name, cause in [
        ("edited.txt", "has changed"),
        ("added.txt", "no record"),
        ("other.txt", "no record"),
        ("added.txt/inner.txt", "not a folder"),
    ]:
        with pytest.raises(InputError, match=cause):
            OutputFolder("out", "export").write({"a.txt": b"third", name: b"third"})
    for files in ({"a.txt": b"third"}, {}):
        with pytest.raises(InputError, match="destroy the input"):
            OutputFolder("out", "export", ["out/a.txt"]).write(files, remove_earlier=True)
    assert contents("out") == expected


STOPPED = """if True:
    import itertools, os, signal, sys
    from allennlp_multisource.files import OutputFolder

    signal.signal(signal.SIGINT, signal.default_int_handler)  # a background job starts with it ignored
    steps = itertools.count()

    def stop(event, arguments):
        is_step = event in ("os.rename", "os.remove") or (event == "open" and "w" in str(arguments[1]))
        if is_step and next(steps) == step:
            os.kill(os.getpid(), int(sys.argv[1]))

    files = dict.fromkeys(["README.md", "package/a.py", "package/model/b.bin"], b"new")
    for step in itertools.count():
        path = f"out{step}"
        if sys.argv[2] == "again":
            OutputFolder(path, "export").write(dict.fromkeys([*files, "package/gone.py"], b"old"))
        if not os.fork():
            sys.addaudithook(stop)
            OutputFolder(path, "export").write(files, remove_earlier=True)
            os._exit(0)
        if not os.wait()[1]:
            print(step)
            break
"""


@pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")
@pytest.mark.parametrize("time", ["first", "again"])
@pytest.mark.parametrize("stop", ["SIGKILL", "SIGTERM", "SIGINT"])
def test_a_folder_that_is_stopped_at_any_step_has_no_half_package_and_is_written_again(stop, time):
    command = [sys.executable, "-B", "-c", STOPPED, str(getattr(signal, stop).value), time]
    steps = int(subprocess.run(command, capture_output=True, check=True).stdout)
    new = dict.fromkeys(["README.md", "package/a.py", "package/model/b.bin"], "new")
    old = dict.fromkeys([*new, "package/gone.py"], "old")
    assert steps > 3
    for folder in (Path(f"out{step}") for step in range(steps)):
        found = {name: (folder / name).read_text() for name in old if (folder / name).exists()}
        if stop == "SIGKILL" and time == "again":  # the README is renamed by itself
            whole = [
                {name: text for name, text in each.items() if name != "README.md"} for each in (old, new)
            ]
            assert {name: text for name, text in found.items() if name != "README.md"} in [*whole, {}]
        else:
            assert found in (new, old if time == "again" else {})
        OutputFolder(folder, "export").write(dict.fromkeys(new, b"last"), remove_earlier=True)
        assert contents(folder) == dict.fromkeys(new, "last")
    assert not list(Path().rglob(".*writing-export"))


def test_a_folders_record_vouches_for_nothing_outside_it():
    OutputFolder("out", "export").write({"a.txt": Path("c.conll")})
    record = Path("out/.written-by-export.json")
    (digest,) = json.loads(record.read_text()).values()
    record.write_text(
        json.dumps(dict.fromkeys(["a.txt", "../c.conll", str(Path("c.conll").resolve())], digest))
    )
    Path("out/a.txt").unlink()
    Path("out/a.txt").symlink_to("../c.conll")
    OutputFolder("out", "export").write({"b.txt": b""}, remove_earlier=True)
    with pytest.raises(InputError, match="has changed"):
        OutputFolder("out", "export").write({"a.txt": b"new"})
    assert Path("out/a.txt").read_text() == "Oslo B-LOC\n"


def test_a_file_for_people_to_edit_is_replaced_only_by_force(capsys):
    Path("two.conll").write_text("Oslo B-LOC O\n\nAnn B-PER B-PER\n")
    report = ["report", "two.conll", "--method", "mvt", "--relabel", "expert.csv"]
    assert main(report) == main(report) == 0  # the same content again loses nothing
    Path("expert.csv").write_text("corrected")
    assert main([*report, "-o", "page.html"]) == 1
    assert main(["select", "c.conll", "--model", "any", "-n1", "-o", "expert.csv"]) == 1
    assert capsys.readouterr().err.count("add --force") == 2
    assert Path("expert.csv").read_text() == "corrected" and not Path("page.html").exists()
    assert main([*report, "--force"]) == 0 and "Oslo" in Path("expert.csv").read_text()


def test_an_experiment_leaves_its_table_alone(capsys):
    table = json.dumps({"rows": [{"name": "one", "config": "connet_amtc"}]})
    Path("crowd/table.json").write_text(table)
    assert main(["experiment", "crowd/table.json", "-o", "crowd", "--no-train"]) == 1
    assert "destroy the input" in capsys.readouterr().err and Path("crowd/table.json").read_text() == table


def test_outputs_must_differ_unless_they_are_devices():
    with pytest.raises(InputError, match=r"also the output out.json"):
        check_outputs(["out.json", "crowd/../out.json"], [])
    check_outputs(["/dev/null", "/dev/null", None, "-", "crowded", "out"], ["crowd", "-", "/dev/null"])


@pytest.mark.parametrize("command", ["convert", "simulate"])
def test_commands_leave_their_input_alone(command, capsys):
    assert main([command, "c.conll", "-o", "c.conll"]) == 1
    assert "another name" in capsys.readouterr().err
    assert Path("c.conll").read_text() == "Oslo B-LOC\n"


def test_a_replaced_file_keeps_its_mode():
    Path("c.conll").chmod(0o600)
    with atomic_write("c.conll") as stream:
        stream.write("é\n".encode())
    assert (Path("c.conll").read_bytes(), Path("c.conll").stat().st_mode & 0o777) == ("é\n".encode(), 0o600)


@pytest.mark.parametrize("name", ["-", "/dev/stdout", "/dev/stderr"])
def test_a_log_that_the_shell_opened_is_added_to(name):
    Path("log").write_text("before\n")
    with Path("log").open("a") as log:
        python(
            f"with atomic_write({name!r}) as out: out.write(b'new\\n')\nprint('end')", stdout=log, stderr=log
        )
    assert Path("log").read_text() == "before\nnew\nend\n"
    assert not Path("-").exists()


def test_a_stopped_command_leaves_the_old_file_and_no_other():
    program = "with atomic_write('c.conll') as out:\n out.write(b'half')\n os.kill(os.getpid(), 15)"
    assert python(program) == 128 + signal.SIGTERM
    assert sorted(map(str, Path().iterdir())) == ["c.conll", "crowd"]
    assert Path("c.conll").read_text() == "Oslo B-LOC\n"


def test_a_reader_that_has_had_enough_does_not_change_the_status():
    reader, writer = os.pipe()
    os.close(reader)
    assert python("show(['a problem'] * 50_000)\nsys.exit(1 + 2)", stdout=writer) == 3
    os.close(writer)


def test_escape_codes_reach_the_terminal_as_text(capsys):
    assert printable("a\x1b[2J\r\x9b\u202e\tné 😀\n") == "a\\x1b[2J\\r\\x9b\\u202e\tné 😀\n"
    Path("crowd/\x1b[31m.conll").write_text("Oslo O\n")
    assert (main(["convert", "crowd"]), main(["convert", "\x1b[2J"])) == (0, 1)
    said = capsys.readouterr().err
    assert "\x1b" not in said
    assert "\\x1b[31m" in said
    assert "error: \\x1b[2J" in said
