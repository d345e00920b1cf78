"""Advice on a case, the allocation of a team and the threat landscape, as whole jobs."""
