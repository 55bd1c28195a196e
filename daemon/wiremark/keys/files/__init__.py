"""Keys as files that leave this computer: key files and backups."""
