"""Fit a recogniser on the gallery and score probes. Each classifier is a module."""
