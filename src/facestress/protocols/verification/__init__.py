"""Decide whether the two photos of a pair show one person."""
