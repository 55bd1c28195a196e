"""The daemon: its HTTP API, its web app, and how browsers reach it."""
