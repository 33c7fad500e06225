"""The engine's own tables, as resource types reach them."""

from typing import Protocol


class Host(Protocol):
    """Handed to each step, and bound to its resource."""
