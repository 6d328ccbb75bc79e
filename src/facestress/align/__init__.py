"""Find each photo's face and bring it to a standard place."""
