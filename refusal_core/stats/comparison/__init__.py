"""Whether two policies really differ, and what that decides."""
