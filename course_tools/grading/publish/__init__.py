"""Results as people and platforms take them: tables, feedback, reports and uploads."""
