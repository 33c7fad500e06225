"""What should happen, decided from plain data: definitions, the one decision, and the order of tasks. Pure."""
