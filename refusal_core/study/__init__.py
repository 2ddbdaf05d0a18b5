"""The study: one SQLite file of runs, rubric versions and people's labels."""
