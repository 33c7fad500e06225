"""What users ask of a stack: each is checked, stored with its tasks, and answered at once."""
