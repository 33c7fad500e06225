"""A stand-in for what runs inside the sandbox's servers. It answers as a guest would, and runs no script."""
