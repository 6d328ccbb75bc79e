"""Name each probe from a gallery of people."""
