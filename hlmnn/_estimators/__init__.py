"""The estimators, one per file. They validate input, hold state and call `_algorithms`."""
