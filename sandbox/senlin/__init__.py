"""Senlin. Its nodes are records only: they start no servers in the sandbox's Nova."""
