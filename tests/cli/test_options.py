"""The syntax of options, and what the command loads before it runs."""

import subprocess
import sys

import pytest

from dftgraph import InputError
from dftgraph.cli.option_groups import VariantOptions
from dftgraph.cli.syntax import FREE, SCAN_VARY, SWEEP_VARY


@pytest.mark.parametrize(
    ("syntax", "text", "value"),
    [
        (SCAN_VARY, "-1:2.5", [-1, 2.5]),
        (SWEEP_VARY, "1,two,{a: 3}", [1, "two", {"a": 3}]),
        (SWEEP_VARY, "0:1:3", [0, 0.5, 1]),
        (SWEEP_VARY, "1:100:3:log", [1, 10, 100]),
        (FREE, "1:2:LOG:study", {"range": [1, 2], "scale": "log", "each": "study"}),
        (FREE, "1 : 2 : rises_with=age", {"range": [1, 2], "rises_with": "age"}),
    ],
)
def test_a_range_is_read(syntax, text, value):
    assert syntax.parse([f"a->b.gain = {text}"]) == {"a->b.gain": value}
    with pytest.raises(InputError, match="names 'h' twice"):
        syntax.parse([f"h={text}"] * 2)


@pytest.mark.parametrize("syntax", [SCAN_VARY, SWEEP_VARY, FREE])
@pytest.mark.parametrize("text", ["h", "h=", "=1:2", "h=1:2:x", "h=1:2:3:4", "h=1:2:"])
def test_a_range_of_another_form_is_refused(syntax, text):
    with pytest.raises(InputError, match=syntax.option):
        syntax.parse([text])


def test_three_options_make_one_variant():
    variant = VariantOptions(["u.h=1", "*.h=2", "u.h=3"], ["x=0.5"], ["a", "b*"]).variant
    assert list(variant.values.items()) == [("*.h", 2), ("u.h", 3), ("x.resolution", 0.5)]
    assert variant.removals == ("a", "b*")


@pytest.mark.parametrize("argument", ["--version", "list"])
def test_a_short_command_loads_no_large_library(argument):
    command = [sys.executable, "-X", "importtime", "-m", "dftgraph", argument]
    log = subprocess.run(command, capture_output=True, text=True, check=True).stderr
    modules = {line.rpartition("|")[2].strip() for line in log.splitlines()}
    assert "typer" in modules
    assert not modules & {"pandas", "matplotlib", "numba", "xarray"}
