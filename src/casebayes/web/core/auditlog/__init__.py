"""The tamper-evident record of who read or changed what."""
