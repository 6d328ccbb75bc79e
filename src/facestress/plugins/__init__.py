"""Run users' own Python files, and know all the code and files that they used."""
