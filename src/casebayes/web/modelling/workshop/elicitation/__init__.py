"""Plain questions about a draft, and how their answers reach its file."""
