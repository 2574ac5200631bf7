"""The algorithms, as functions and small classes on validated arrays."""
