"""Converting user input to validated arrays and values, or to an error that names the cause."""
