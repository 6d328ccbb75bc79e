"""What the Snakefile calls."""
