"""Every Stoker process reads this table, so it imports nothing. A class is loaded when a template first names it."""

TYPES = {"Example::Cinder::Snapshot": "stoker_snapshots.snapshot:Snapshot"}
