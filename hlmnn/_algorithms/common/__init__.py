"""Building blocks that the other algorithm packages share."""
