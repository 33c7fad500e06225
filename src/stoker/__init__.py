"""Stoker: an orchestration service for OpenStack that speaks Heat's API and templates."""
