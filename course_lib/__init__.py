"""Linear and generalized linear models for the course."""
