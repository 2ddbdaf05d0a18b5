"""What each column of a file holds, and what its cells mean."""
