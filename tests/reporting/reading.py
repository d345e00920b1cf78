"""Read back what a user would see."""

import io
import shutil
import subprocess

import pytest
from rich.console import Console

from casebayes.reporting.terminal import print_document

AWKWARD = '<b>&"x" [red]#panic() $y$ *z* {{ 7*7 }} \\N \'a.b[0]'


def on_terminal(document, width=80):
    screen = io.StringIO()
    print_document(document, Console(file=screen, width=width))
    return screen.getvalue()


def pdf_text(pdf, *options):
    if not shutil.which("pdftotext"):
        pytest.skip("needs pdftotext, from poppler-utils")
    return subprocess.run(
        ["pdftotext", *options, "-", "-"], input=pdf, capture_output=True, check=True
    ).stdout.decode()


def flowing(text):
    return " ".join(text.split())
