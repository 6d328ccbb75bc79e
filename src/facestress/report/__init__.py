"""Turn tables into figures and one page."""
