"""What each threshold on a guard's score would do."""
