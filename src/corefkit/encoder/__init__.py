"""Fetching a pretrained encoder, and running it with ONNX Runtime. Nothing here needs PyTorch."""

import os

# ONNX Runtime reports on its use to its makers, unless it finds this as it is imported.
os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
