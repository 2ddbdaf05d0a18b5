"""Many policies against each other."""
