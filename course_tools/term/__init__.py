"""The term: its rules in course.toml, the people in it, and the platforms through which their work comes."""
