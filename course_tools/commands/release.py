from course_tools.project import find_root


def release() -> None:
    """Regenerate exercises/ from solutions/, and write dist/students.zip."""
    from course_tools.student import bundle, exercises

    root = find_root()
    # Whatever can be refused is worked out before the first file is written.
    assignments = exercises.generate(root)
    archive = bundle.students_zip(root, assignments)
    exercises.write(root, assignments)
    (root / "dist").mkdir(exist_ok=True)
    (root / "dist" / "students.zip").write_bytes(archive)
    print(f"Released to exercises/: {', '.join(assignments) or 'no assignments'}")
    print(f"For students: {root / 'dist' / 'students.zip'} ({len(archive) / 1e6:.1f} MB)")
