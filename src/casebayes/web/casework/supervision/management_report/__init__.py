"""The management report: the unit’s work over any dates, in figures that name nobody."""
