"""The facestress command."""
