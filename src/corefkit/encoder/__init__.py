"""Fetching a pretrained encoder, and running it with ONNX Runtime. Nothing here needs PyTorch."""
