"""The installed release's number."""

from importlib.metadata import version

__version__ = version("casebayes")
