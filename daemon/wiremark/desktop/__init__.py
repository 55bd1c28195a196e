"""wiremark on one person's computer: starting the daemon, and registering with browsers."""
