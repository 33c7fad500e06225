"""What the commands that talk to a server share. Importing any of it loads nothing heavy."""
