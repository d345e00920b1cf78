"""The models that cases are assessed under, and their versions."""
