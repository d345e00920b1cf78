"""Running a team: workload, handovers, escalations, signing off closures, and correcting briefs."""
