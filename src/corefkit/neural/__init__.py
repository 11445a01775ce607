"""The systems with networks. Users reach them by name, and only this package needs PyTorch.

`hybrid/` has `hybrid` and `clark-manning`, and `spans/` has `e2e`, `c2f` and `bert`. `words/` has
the word ranker, which needs PyTorch only to train. The modules beside them are what they share.
"""
