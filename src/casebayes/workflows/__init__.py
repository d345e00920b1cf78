"""The public library: whole jobs, flags, and results that draw themselves."""
