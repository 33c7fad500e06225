"""Glance's types."""

TYPES = {"OS::Glance::WebImage": "image:WebImage"}
