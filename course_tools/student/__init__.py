"""What reaches a student: the released assignments, the working folder and students.zip."""
