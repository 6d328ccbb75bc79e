"""Artifacts, their digests, and the jobs that build them. It knows nothing of faces."""
