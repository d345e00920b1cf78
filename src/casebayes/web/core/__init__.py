"""What every feature relies on: accounts, access, the audit log, jobs and the site's components."""
