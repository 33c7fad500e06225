"""Stored resources, as expressions and types see them."""
