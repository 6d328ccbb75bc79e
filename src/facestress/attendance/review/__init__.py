"""The page in which a lecture's attendance is corrected."""
