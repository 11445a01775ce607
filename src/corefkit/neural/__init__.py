"""The systems of the neural extra. Users reach them by name, and only this package needs PyTorch.

Shared:                runtime, pieces, pretrained, encoder, training, system
hybrid, clark-manning: scorer -> committee -> mentions, links -> hybrid
e2e, c2f, bert:        spans/
"""
