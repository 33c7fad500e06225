"""What is asked of a goal before it is stored: whether it is valid, what it would do, and whether it may."""
