"""Turn saved scores into tables."""
