"""Liu's semantic invariant robust mark: a green list chosen by what the text so far means."""

from pydantic import Field

from wiremark.marks.families import GreenList
from wiremark.marks.meaning import MeaningScheme
from wiremark.schemes import Recipe, shipped


class Sir(Recipe):
    delta: float = Field(3.0, gt=0, le=20)

    def build(self, secret: bytes) -> MeaningScheme:
        return MeaningScheme(secret, shipped.network("meaning"), GreenList(0.5, self.delta))
