"""Where the work runs: Spark sessions and tasks, and file systems."""
