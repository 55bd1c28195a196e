"""The processors that ONNX Runtime can run a model on."""

import os
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

# Telemetry starts with the import, so the switch in the API would come too late.
os.environ["ORT_DISABLE_TELEMETRY"] = "1"

import onnxruntime as ort


@dataclass(frozen=True)
class Provider:
    name: str = "CPU"
    precision: str = "float32"
    on_host = True

    def session(self, folder: Path) -> Any:
        options = ort.SessionOptions()
        options.log_severity_level = 4
        options.graph_optimization_level = ort.GraphOptimizationLevel.ORT_DISABLE_ALL
        options.add_session_config_entry("session.intra_op.spin_duration_us", "100")
        path = folder / f"{self.precision}.onnx"
        return ort.InferenceSession(path, options, ["CPUExecutionProvider"])

    def place(self, array: NDArray[np.floating]) -> Any:
        """The array as a value in this processor's memory."""
        return ort.OrtValue.ortvalue_from_numpy(array)


CPU = Provider()
