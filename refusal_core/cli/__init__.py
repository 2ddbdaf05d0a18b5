"""The `refusal-lab` command: one module per subcommand."""
