"""How well a score tells two kinds of people apart, and what acting on it costs.

Numbers and arrays go in and frozen dataclasses come out. A figure that is undefined is ``None``.
"""
