"""Text as it arrives, cleaned and compared. Nothing here knows about keys."""
