"""Watermarks for models, and the evaluation of text watermarks.

The attacks that evaluation uses are left out of the public names on purpose.
"""

from wiremark.lab.distillation import Drw, Ginsew
from wiremark.lab.finding import Finding
from wiremark.lab.radioactivity import probe_predictions, probe_replies

__all__ = ["Drw", "Finding", "Ginsew", "probe_predictions", "probe_replies"]
