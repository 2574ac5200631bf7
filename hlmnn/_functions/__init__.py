"""The public functions and `KDTree`. They validate input, and call the layers below."""
