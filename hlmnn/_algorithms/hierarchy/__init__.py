"""Class overlap, and the hierarchies of global and local metrics that follow from it."""
