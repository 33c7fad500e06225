"""Routes, authentication, policy and wire formats."""
