"""`make chaos`: real processes under load while they and their servers are killed, frozen and restarted."""
