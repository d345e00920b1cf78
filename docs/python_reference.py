"""A Sphinx extension that writes the Python reference from the names that `casebayes` exports."""

import inspect
import re
from collections import defaultdict
from typing import get_type_hints

from docutils import nodes
from sphinx.util.inspect import stringify_signature

import casebayes
from casebayes.frontends.params import declared

PAGE = "reference/python"
# By the package that defines a name, in the order of the page.
HEADINGS = {
    "assessment": "Assessing cases",
    "model": "Models",
    "decision": "Decisions",
    "learning": "Learning from a log",
    "fitting": "Fitting",
    "validation": "Testing a model",
    "sensitivity": "Uncertainty",
    "structure": "Structure from data",
    "simulation": "Simulation",
    "accuracy": "Thresholds and audits",
    "tables": "Reading tables",
    "reporting": "What every result has",
    "errors": "Errors",
}
# These join the package's own parts, in types that are not public.
INTERNAL_MEMBERS = "engines, history_of, model_config, to_document, views, views_for, worded"
PUBLIC = {name: value for name in casebayes.__all__ if callable(value := getattr(casebayes, name))}


def path_of(value):
    """Where a function or class is documented: under `casebayes`, if it is exported."""
    exported = PUBLIC.get(value.__name__) is value
    return f"{'casebayes' if exported else value.__module__}.{value.__name__}"


def result_class(function):
    return get_type_hints(function)["return"]


def entry(value):
    if inspect.isfunction(value):
        return f".. autofunction:: {path_of(value)}\n"
    # Nobody builds a result by hand, so its constructor is left out.
    signature = "()" if issubclass(value, casebayes.Result) else ""
    return (
        f".. autoclass:: {path_of(value)}{signature}\n"
        f"   :members:\n   :undoc-members:\n   :exclude-members: {INTERNAL_MEMBERS}\n"
        "   :inherited-members: Result, BaseModel, BaseException, str, tuple\n"
    )


def add_entries(app, page, source):
    """List each public function with the class that it returns, and then the other public classes."""
    if page != PAGE:
        return
    functions = filter(inspect.isfunction, PUBLIC.values())
    paired = [value for function in functions for value in (function, result_class(function))]
    entries = defaultdict(list)
    for value in dict.fromkeys([*paired, *PUBLIC.values()]):
        entries[value.__module__.split(".")[1]].append(entry(value))
    for package in dict.fromkeys([*HEADINGS, *entries]):
        text = "\n".join(entries[package])
        source[0] += f"\n## {HEADINGS.get(package, package.capitalize())}\n\n```{{eval-rst}}\n{text}```\n"


def complete_docstring(app, what, name, value, options, lines):
    """Add the help of the parameters that only the command line describes, and a link to the result."""
    if what != "function":
        return
    headings = [line for line in lines if re.fullmatch(r"\w+(, \w+)*", line)]
    described = set(", ".join(headings).split(", "))
    missing = {key: param.help for key, (_, param) in declared(value).items() if key not in described}
    added = [line for key, text in missing.items() for line in (key, f"    {text}")]
    end = lines.index("Examples") if "Examples" in lines else len(lines)
    lines[end:end] = ["", "Returns", "-------", f":class:`~{path_of(result_class(value))}`", ""]
    if "Parameters" in lines:
        start = lines.index("Parameters") + 2
        lines[start:start] = added
    elif added:
        lines[end:end] = ["", "Parameters", "----------", *added]


def plain_signature(app, what, name, value, options, written, returns):
    """Leave out a function's annotations, which also hold the wording of its command and form."""
    if what == "function":
        return stringify_signature(inspect.signature(value), show_annotation=False), None
    return None


def colons_after_parameters(app, doctree):
    """Napoleon puts two hyphens there."""
    for text in list(doctree.findall(nodes.Text)):
        if text.startswith(" -- "):
            text.parent.replace(text, nodes.Text(": " + text.removeprefix(" -- ")))


def setup(app):
    app.connect("source-read", add_entries)
    app.connect("autodoc-process-docstring", complete_docstring, priority=400)  # Before Napoleon.
    app.connect("autodoc-process-signature", plain_signature)
    app.connect("doctree-read", colons_after_parameters)
    app.connect("env-get-outdated", lambda *_: [PAGE])
