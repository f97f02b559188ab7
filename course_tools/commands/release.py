from course_tools.project import find_root


def release() -> None:
    """Regenerate exercises/ from solutions/, and write dist/students.zip."""
    from course_tools.student import exercises

    root = find_root()
    assignments = exercises.generate(root)
    exercises.write(root, assignments)
    print(f"Released to exercises/: {', '.join(assignments)}")
