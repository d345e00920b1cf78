"""Studies that combine inference, simulation and accuracy."""
