"""Generated data, estimator factories and naive reference implementations for the tests."""
