"""text-generation-inference: a left hash under one fixed, public key."""

from typing import Literal

from wiremark.engines.base.config import Bias, EngineConfig, Gamma
from wiremark.engines.base.deployment import Deployment
from wiremark.engines.base.format import Format
from wiremark.engines.base.native import ScoredText, z_test
from wiremark.engines.base.published import MILLIONTH_PRIME
from wiremark.engines.base.seeded import Summed, green_format


class Tgi(EngineConfig):
    scheme_name = "watermark"
    sizing = "model"
    uses_device = True

    watermark: Literal[True] = True
    watermark_gamma: Gamma = 0.5
    watermark_delta: Bias = 2.0

    def build(self, deployment: Deployment) -> Format:
        colours = deployment.generator(), self.watermark_gamma, self.watermark_delta
        return green_format(Summed(MILLIONTH_PRIME), *colours, drafts=True)

    def native_score(self, text: ScoredText) -> dict[str, float]:
        """It has no detector, so this is that of lm-watermarking, whose format it took."""
        return z_test(text.values(once="ngram"), self.watermark_gamma)
