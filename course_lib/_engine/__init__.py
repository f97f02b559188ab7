"""The design matrix X for rows of any number and from any source, as sums that are gathered chunk by chunk."""
