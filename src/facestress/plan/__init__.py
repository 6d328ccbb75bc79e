"""List every artifact that a config asks for, with its recipe. Imports no heavy library."""
