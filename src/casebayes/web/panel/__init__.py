"""Policies, advice on a case, the sharing out of a team, and the threat landscape."""
