"""Liu's semantic invariant robust mark: a green list chosen by what the text so far means."""

from pydantic import Field

from wiremark.marks.rules import GreenList
from wiremark.schemes import SchemeConfig
from wiremark.schemes.learned import shipped
from wiremark.schemes.learned.meaning import MeaningScheme


class Sir(SchemeConfig):
    delta: float = Field(3.0, gt=0, le=20)

    def build(self, secret: bytes) -> MeaningScheme:
        return MeaningScheme(secret, shipped.network("meaning"), GreenList(0.5, self.delta))
