"""The record of drafts, which lets a check recognise a paraphrase that has lost its mark.

It stores the user's text, so it is off until turned on. While it is off, drafting and checking
only test whether one file exists, and neither the database nor the embedder is imported.
"""

from wiremark.record.drafts import DraftMatch, is_on, recall, remember, turn_off, turn_on

__all__ = ["DraftMatch", "is_on", "recall", "remember", "turn_off", "turn_on"]
