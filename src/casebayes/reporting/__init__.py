"""The result interface, and one document model for terminal, page, HTML and PDF. It knows no feature."""
