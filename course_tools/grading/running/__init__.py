"""Running submitted code: kernels, their sandbox and their limits."""
