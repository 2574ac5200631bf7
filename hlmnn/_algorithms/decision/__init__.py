"""Decision rules: they turn a query and the training rows into a class and probabilities."""
