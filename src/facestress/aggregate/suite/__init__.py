"""The corruption benchmark's tables."""
