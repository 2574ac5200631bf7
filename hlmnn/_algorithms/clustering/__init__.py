"""Clustering, and the prototypes that are built on it."""
