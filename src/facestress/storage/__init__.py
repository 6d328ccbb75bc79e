"""Files: artifacts, hashes and downloads. Knows nothing of faces."""
