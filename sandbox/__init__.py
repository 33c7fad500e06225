"""A small simulated OpenStack behind real HTTP."""
