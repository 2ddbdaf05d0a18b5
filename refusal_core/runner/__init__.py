"""The policies that answer prompts, and the run that sends a prompt set to one."""
