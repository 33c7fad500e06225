"""The asynchronous client for OpenStack. Its libraries are imported at the first call."""

from stoker.resources.cloud.client import Cloud, Clouds, Place
from stoker.resources.cloud.errors import Refused
from stoker.resources.cloud.tokens import Account

__all__ = ["Account", "Cloud", "Clouds", "Place", "Refused"]
