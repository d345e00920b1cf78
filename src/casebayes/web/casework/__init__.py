"""Working cases: the caseload, a case's file, its people, briefs and supervision."""
