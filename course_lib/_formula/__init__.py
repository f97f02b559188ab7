"""From a formula and a chunk of rows to numbers, category codes and the names of X's columns."""
