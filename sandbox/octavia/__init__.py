"""Octavia. No traffic is balanced."""
