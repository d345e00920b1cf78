"""The text of a file. The readers parse what strangers send, so each runs in a process of its own."""

from casebayes.web.core.extraction.isolation import extract_text
from casebayes.web.core.extraction.outcome import Extracted, Outcome

__all__ = ["Extracted", "Outcome", "extract_text"]
