"""Policies, the options for a case, the value of information, allocation and the threat landscape."""
