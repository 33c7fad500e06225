"""Sahara, with its fake plug-in. Its clusters are records only: they build no stacks and run no jobs."""
