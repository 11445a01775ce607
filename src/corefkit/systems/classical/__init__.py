"""The field's landmark algorithms, which need no training. Each module follows its paper."""
