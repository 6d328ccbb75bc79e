"""Kinds of experiment. Each folder has its own plan, scoring, tables and part of the report."""
