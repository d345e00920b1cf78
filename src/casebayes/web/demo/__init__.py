"""A throw-away unit whose staff, places and cases are all fictional."""
