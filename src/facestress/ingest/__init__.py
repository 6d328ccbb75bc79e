"""Read users' photos and tables, and choose the photos of a study."""
