"""Make pictures worse. Each manipulation is a module."""
