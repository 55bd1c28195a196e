"""The daemon: its HTTP API, its web app, and the native host by which browsers start it."""
