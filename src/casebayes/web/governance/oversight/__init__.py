"""What an auditor does: search the log, export a person, and see how advice is used."""
