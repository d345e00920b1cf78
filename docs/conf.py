"""Sphinx's settings for the manual. `make docs` builds it."""

import sys
from importlib.metadata import version as installed_version
from pathlib import Path

from pygments.lexers.special import TextLexer
from sphinx.highlighting import lexers

sys.path.insert(0, str(Path(__file__).parent))

project = "casebayes"
release = installed_version(project)
extensions = ["myst_parser", "sphinx.ext.autodoc", "sphinx.ext.napoleon", "python_reference"]

myst_heading_anchors = 4
highlight_language = "text"
lexers["csv"] = TextLexer()
# Curled quotes and joined hyphens would spoil options and values that readers copy.
smartquotes = False
# Some examples mix languages, as psql's commands do with SQL.
suppress_warnings = ["misc.highlighting_failure"]

autodoc_member_order = "bysource"
autodoc_preserve_defaults = True
napoleon_use_ivar = True
napoleon_use_param = False
python_use_unqualified_type_names = True
toc_object_entries_show_parents = "hide"

html_theme = "furo"
html_title = f"casebayes {release} manual"
html_static_path = ["style"]
html_css_files = ["manual.css"]
html_copy_source = False
html_show_copyright = False
html_show_sphinx = False
