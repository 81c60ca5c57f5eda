"""Follows docs/tutorial.md: writes its files, runs its commands, and checks what it claims."""

import doctest
import re
import shlex
from pathlib import Path

import pytest
import xarray as xr

PAGE = Path(__file__).parents[1] / "docs" / "tutorial.md"
TEXT = PAGE.read_text(encoding="utf-8")
BLOCKS = re.findall(r"^```(\w+)(?: (file|append)=(\S+))?\n(.*?)^```$", TEXT, re.M | re.S)


def run_console(session, cli):
    """Runs each `$` line. The lines below it must be among those that it prints."""
    for command, *shown in (part.splitlines() for part in session.split("$ ")[1:]):
        program, *arguments = shlex.split(command)
        assert program == "dftgraph"
        assert set(shown) <= set(cli(*arguments).splitlines()), command


def run_python(session):
    example = doctest.DocTestParser().get_doctest(session, {}, PAGE.name, str(PAGE), 0)
    failed, attempted = doctest.DocTestRunner().run(example)
    assert attempted and not failed


def test_following_the_page_gives_what_it_describes(cli):
    assert len(BLOCKS) == TEXT.count("```") / 2
    for language, action, name, content in BLOCKS:
        if action:
            with Path(name).open("a" if action == "append" else "w", encoding="utf-8") as file:
                file.write(content)
        elif language == "console":
            run_console(content, cli)
        else:
            run_python(content)

    for name, chosen in {"one": 30, "intact": 70, "lesioned": 30, "forgetful": 30}.items():
        choice = xr.load_dataset(f"{name}.nc").choice
        assert choice.sel(time=800) == pytest.approx(70, abs=2), name
        assert choice.sel(time=2000).isnull(), name
        assert choice.sel(time=3000) == pytest.approx(chosen, abs=2), name
    for name, held in {"intact": True, "lesioned": True, "forgetful": False}.items():
        memory = xr.load_dataset(f"{name}.nc").memory.sel(time=[2000, 3000], space=70)
        assert list(memory > 0) == [held, held], name

    for picture in re.findall(r"\(images/tutorial-(\S+)\)", TEXT):
        made = {"loop.png": "level/figures/01-hysteresis-loop-of-memory.png"}.get(picture, picture)
        assert Path(made).read_bytes().startswith(b"\x89PNG")
        assert (PAGE.parent / "images" / f"tutorial-{picture}").is_file()

    Path("typo.yaml").write_text(Path("search.yaml").read_text().replace("tau", "tua", 1))
    assert re.search(r"typo\.yaml:12: .*'tau'", cli("check", "typo.yaml", status=1))
