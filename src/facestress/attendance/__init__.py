"""Take attendance from class photos."""
