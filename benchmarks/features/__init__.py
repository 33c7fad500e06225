"""Each feature at two sizes, through the interfaces that users call."""
