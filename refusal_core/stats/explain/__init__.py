"""The phrases and prompts that go with failure."""
