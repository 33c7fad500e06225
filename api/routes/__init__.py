"""The routes, a module per subject. Each has a `router`, which `stoker.api.app` lists."""
