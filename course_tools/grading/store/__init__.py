"""What is kept in nbgrader's gradebook and in autograded/, and the results that follow from it."""
