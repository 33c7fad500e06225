"""What the engine tells the outside: metrics, notifications, event sinks and its own health."""
