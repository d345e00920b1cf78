"""Bringing reports, or a whole caseload, in from a spreadsheet."""
