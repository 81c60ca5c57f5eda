"""The core pages' examples run, and the node reference follows the classes.

Run this file as a script to rewrite that reference.
"""

import inspect
import json
import re
from pathlib import Path

import pytest

import dftgraph
from dftgraph.model.specs import plain
from dftgraph.nodes import NODE_TYPES, KernelPart, Node
from dftgraph.nodes.projections import Window

DOCS = Path(__file__).parents[1] / "docs"
MARK = "<!-- Generated from the classes by `python tests/test_docs.py`. -->\n"


@pytest.mark.parametrize(
    "page",
    ["model-files", "nodes", "step", "python", "internals", "signals", "equations", "scanning"],
)
def test_examples_run(page, follow):
    follow(f"docs/{page}.md")
    for path in Path().glob("*.yaml"):
        assert dftgraph.check(dftgraph.load(path)) == []


def test_the_site_finds_the_keys_that_are_common_words(tmp_path):
    build = pytest.importorskip("sphinx.cmd.build")
    (tmp_path / "index.md").write_text("# Page\n\nuntil during between")
    settings = "-D root_doc=index -D include_patterns=index.md -D html_theme=basic -q"
    assert not build.main(
        [*settings.split(), "-c", str(DOCS), str(tmp_path), str(tmp_path / "site")]
    )
    index = (tmp_path / "site/searchindex.js").read_text()
    assert all(f'"{stem}"' in index for stem in ("until", "dure", "between"))
    assert "until" not in (tmp_path / "site/_static/language_data.js").read_text()


def test_the_node_reference_is_current():
    written = (DOCS / "nodes.md").read_text(encoding="utf-8").partition(MARK)[2]
    assert written == node_reference(), "run `python tests/test_docs.py`"


def node_reference():
    kinds = ["field", "stimulus", "projection", "trace", "transform", "operator", "readout"]
    own = {n: t for n, t in NODE_TYPES.items() if t.__module__.startswith("dftgraph.nodes.")}
    names = sorted(own, key=lambda name: (kinds.index(own[name].kind), name))
    index = [
        f"| {kind} | {', '.join(f'[{n}](#{n})' for n in names if own[n].kind == kind)} |\n"
        for kind in kinds
    ]
    return "\n".join(
        [
            "\n| Kind | Types |\n|---|---|\n" + "".join(index),
            f"### Keys of all nodes\n\n{table(Node.model_fields)}",
            *(section(name, own[name]) for name in names),
            section("Kernel part", KernelPart),
            section("Window", Window),
        ]
    )


def section(title, spec):
    summary, *rest = inspect.cleandoc(spec.__doc__).split("\n\n")
    paragraphs = [f"```text\n{dedented(p)}\n```" if " = " in p else p for p in rest]
    fields = {key: info for key, info in spec.model_fields.items() if key not in Node.model_fields}
    return "\n\n".join([f"### {title}", summary, *paragraphs, table(fields)])


def dedented(text):
    return "\n".join(line.strip() for line in text.splitlines())


def table(fields):
    rows = ["| Key | Default | Meaning |\n|---|---|---|\n"]
    for info in sorted(fields.values(), key=lambda info: not info.is_required()):
        assert info.description, info.alias
        default = "required" if info.is_required() else shown(plain(info.default))
        rows.append(f"| `{info.alias}` | {default} | {info.description} |\n")
    return "".join(rows)


def shown(value):
    text = re.sub(r'"|\.0\b', "", json.dumps(value))
    return "" if value in (None, "", [], {}) else f"`{text}`"


if __name__ == "__main__":
    head = (DOCS / "nodes.md").read_text(encoding="utf-8").partition(MARK)[0]
    (DOCS / "nodes.md").write_text(head + MARK + node_reference(), encoding="utf-8")
