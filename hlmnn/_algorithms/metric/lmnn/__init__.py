"""Large-margin nearest neighbors: the objective, its solver and its certificate."""
