"""What lets code inside a server talk to Stoker: credentials, transports and boot data."""
