"""Plain data shared by every layer. Nothing here imports the rest of Stoker."""
