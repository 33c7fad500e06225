"""Resource types, a folder per service, and the client that reaches the cloud."""
