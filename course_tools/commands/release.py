from course_tools.project import find_root


def release() -> None:
    """Write dist/students.zip, to hand out.

    It holds the chapters and assignments, and no solution or hidden test. This also regenerates exercises/
    from solutions/.
    """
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
