"""The commands that work with stacks. Each is a client of the REST API."""
