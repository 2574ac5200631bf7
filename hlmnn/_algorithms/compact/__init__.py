"""A low-rank projection and labeled prototypes, learned together within a byte budget."""
