"""Settings for Sphinx, which makes the manual a site: sphinx-build -W -c docs . site

The whole repository is the source, so that the same links work in the site and on GitHub.
"""

from functools import cached_property

from pygments.lexers import TextLexer
from sphinx.search.en import SearchEnglish

from dftgraph import __version__

project, release = "dftgraph", __version__
root_doc = "docs/index"
include_patterns = ["README.md", "CHANGELOG.md", "docs", "docs/**"]
extensions = ["myst_parser", "sphinx.ext.autodoc", "sphinx.ext.napoleon"]

html_theme, html_title = "furo", f"dftgraph {release}"
html_show_copyright = html_copy_source = False
html_extra_path = ["index.html"]  # leads from the root of the site to its first page
myst_heading_anchors = 4
# Equations as GitHub reads them: between dollar signs within a line, or in a `math` block
myst_enable_extensions, myst_fence_as_directive = ["dollarmath", "html_image"], ["math"]
myst_dmath_allow_space = myst_dmath_allow_digits = False

default_role = "code"  # for the backticks in docstrings
add_module_names = False
toc_object_entries_show_parents = "hide"
napoleon_use_ivar, napoleon_attr_annotations = True, False
autodoc_typehints = "none"  # the descriptions say in words what each parameter takes
autodoc_preserve_defaults = True
autodoc_member_order = "groupwise"
autodoc_default_options = {"special-members": "__getitem__, __setitem__"}


class EveryWord(SearchEnglish):
    """Sphinx would not find `until`, `during` or `between`, which are keys of our files."""

    stopwords = frozenset()


def skip_fields(app, what, name, member, skip, options):
    """A class's docstring describes its fields, so only methods and properties get entries."""
    is_field = not (callable(member) or isinstance(member, property | cached_property))
    return skip or (what == "class" and is_field)


def keep_results_whole(app, what, name, member, options, lines):
    """Napoleon would take all that stands before a colon in `Returns:` for the name of a type."""
    lines[:] = [":returns:" if line == "Returns:" else line for line in lines]


def setup(app):
    app.add_search_language(EveryWord)
    app.add_lexer("csv", TextLexer)
    app.connect("autodoc-skip-member", skip_fields)
    app.connect("autodoc-process-docstring", keep_results_whole, priority=0)
