"""Working one case: its assessment, reports, plan and details."""
