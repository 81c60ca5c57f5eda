"""What Windows, a full disk and a job's time limit do to the command, imitated on POSIX."""

import os
import re
import resource
import shlex
import signal
import subprocess
import sys
import time
from pathlib import Path
from types import SimpleNamespace

import netCDF4
import pytest
import typer.core
import xarray as xr

from dftgraph.cli import main
from dftgraph.cli.common import parse_settings
from dftgraph.results.commands import as_typed, command_line
from dftgraph.simulation import recording

COMMAND = [sys.executable, "-m", "dftgraph"]
RUN = ["run", "selection", "--engine", "numpy", "-o", "run.nc", "--steps"]


@pytest.fixture(autouse=True)
def scratch(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def test_a_glob_names_nodes_and_not_files(monkeypatch, capsys):
    Path("look.yaml").write_text("nodes: {look.left: {type: field}, u: {type: field}}")
    monkeypatch.setattr(typer.core, "os", SimpleNamespace(**vars(os) | {"name": "nt"}))
    monkeypatch.setattr(sys, "argv", ["dftgraph", "check", "look.yaml", "--remove", "look.*"])
    with pytest.raises(SystemExit):
        main()
    assert "Removed look.left" in capsys.readouterr().err


def test_a_pipe_that_knows_only_cp1252():
    Path("m.yaml").write_text("nodes: {θ: {type: field}}", encoding="utf-8")
    Path("s.yaml").write_text(
        "model: m.yaml\ndesign: {trials: {t: {duration_ms: 2}}, measures: {θ: {node: θ}}}",
        encoding="utf-8",
    )
    command = [*COMMAND, "study", "s.yaml", "-n", "2", "-j", "1", "--engine", "numpy", "-o", "θ"]
    # Any file that is opened in the system's own encoding is an error here, too.
    strict = {"PYTHONWARNDEFAULTENCODING": "1", "PYTHONWARNINGS": "always::EncodingWarning"}
    env = os.environ | strict | {"PYTHONIOENCODING": "cp1252"}
    done = subprocess.run(command, capture_output=True, env=env, check=True)
    assert re.search(r"\\u03b8 +-5.000 ± 0.000", done.stdout.decode("cp1252"))
    assert not re.search(rb"dftgraph.*EncodingWarning", done.stderr)


def test_a_recording_in_a_folder_with_letters_beyond_ascii(cli, monkeypatch):
    def ascii_only(path, *arguments, **options):
        if not str(path).isascii():
            raise FileNotFoundError(path)
        return netCDF4.Dataset(path, *arguments, **options)

    monkeypatch.setattr(recording, "netCDF4", SimpleNamespace(Dataset=ascii_only))
    Path("José").mkdir()
    cli(*RUN, 5, "-o", "José/schön.nc")
    cli("plot", "José/schön.nc", "-o", "José/schön.png")
    assert sorted(path.name for path in Path("José").iterdir()) == [
        "schön.nc",
        "schön.numbers.csv",
        "schön.png",
    ]


@pytest.mark.parametrize(
    "value", [1.5, -float("inf"), "logistic", "true", "it's", "$tau", [1, 2], {"a b": [None, "1"]}]
)
def test_a_value_in_a_reports_command_reads_back_as_itself(value):
    line = command_line(["--set", f"*.a->b.gain={as_typed(value)}"])
    assert parse_settings(shlex.split(line)[1:]) == {"*.a->b.gain": value}
    assert line.startswith("--set '" if value == "$tau" else '--set "')


def test_no_command_in_the_docs_has_single_quotes():
    root = Path(__file__).parents[2]
    for page in [root / "README.md", *root.glob("docs/*.md"), *root.glob("models/**/*.yaml")]:
        text = page.read_text(encoding="utf-8")
        assert not re.search(r"(--[a-z-]+|pip install( -e)?) '", text), page


def test_a_recording_that_is_open_elsewhere_is_saved_beside_it(cli, monkeypatch):
    def replace(draft, target, original=Path.replace):
        if Path(target).name == "run.nc":
            raise PermissionError(13, "Access is denied")
        return original(draft, target)

    Path("run.nc").write_text("open")
    monkeypatch.setattr(Path, "replace", replace)
    assert "saved beside it as run.new.nc" in cli(*RUN, 5, status=1)
    assert Path("run.nc").read_text() == "open"
    assert xr.load_dataset("run.new.nc").sizes["time"] == 5


@pytest.mark.parametrize("room", [100, 200_000])
def test_a_run_on_a_full_disk(room):
    def limit():
        resource.setrlimit(resource.RLIMIT_FSIZE, (room, room))

    Path("run.nc").write_text("precious")
    done = subprocess.run([*COMMAND, *RUN, "900"], capture_output=True, text=True, preexec_fn=limit)
    assert done.returncode == 1
    assert "error: run.nc: cannot write" in done.stderr
    assert "Traceback" not in done.stderr
    assert [path.read_text() for path in Path().iterdir()] == ["precious"]


@pytest.mark.parametrize("stop", [signal.SIGTERM, signal.SIGKILL], ids=["kill", "kill-9"])
def test_a_terminated_run_leaves_no_draft_for_good(cli, stop):
    endless = [*COMMAND, *RUN, "100000000", "--every", "1000", "--record", "choice"]
    with subprocess.Popen(endless, stderr=subprocess.DEVNULL) as process:
        while process.poll() is None and not list(Path().iterdir()):
            time.sleep(0.05)
        process.send_signal(stop)
    assert len(list(Path().iterdir())) == (stop == signal.SIGKILL)
    cli(*RUN, 5)
    assert [path.name for path in Path().iterdir()] == ["run.nc"]
