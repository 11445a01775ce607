"""The systems of the neural extra. Users reach them by name, and only this package needs PyTorch.

`hybrid/` has `hybrid` and `clark-manning`, and `spans/` has `e2e`, `c2f` and `bert`. The modules
beside them are what both share.
"""
