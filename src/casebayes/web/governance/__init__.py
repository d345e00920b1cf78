"""Running an installation lawfully: users, oversight, retention and backups."""
