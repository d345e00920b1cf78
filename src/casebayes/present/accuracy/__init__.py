"""Findings about accuracy as sentences, tables and charts, gathered into documents."""
