"""DeepMind's synthid-text. The released wheel has the table form, the repository the hash form."""

from collections.abc import Mapping
from typing import Any

from wiremark.engines.base.config import Count, EngineConfig
from wiremark.engines.base.synthid import HashSynthId, TableSynthId


class Sampling(EngineConfig):
    """Arguments of the logits processor that leave the values as they are."""

    temperature: float = 1.0
    top_k: Count = 40
    apply_top_k: bool = True
    num_leaves: Count = 2


class Hash(Sampling, HashSynthId):
    scheme_name = "synthid-hash"


class Table(Sampling, TableSynthId):
    scheme_name = "synthid-table"


def kind(fields: Mapping[str, Any]) -> type[EngineConfig]:
    return Table if {"sampling_table_size", "sampling_table_seed"} & set(fields) else Hash
