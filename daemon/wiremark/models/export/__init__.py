"""Converting a model's published weights into an ONNX graph."""
