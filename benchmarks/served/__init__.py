"""The parts of the web app's benchmark, ``app.py``."""
