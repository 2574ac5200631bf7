"""Reading data files. Nothing here prints: notes and errors are returned or raised as data."""
