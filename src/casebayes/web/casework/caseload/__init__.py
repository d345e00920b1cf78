"""The list of cases, its export, and opening a case."""
