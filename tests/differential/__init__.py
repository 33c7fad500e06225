"""Sends the same generated templates to Stoker and to a real Heat, and compares what they answer."""
