"""Turning a validated table into the finite float64 rows that the algorithms take."""
