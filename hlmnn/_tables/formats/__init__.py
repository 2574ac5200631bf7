"""One `TableSource` for each file format. `opening.open_source` selects among them."""
