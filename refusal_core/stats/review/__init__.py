"""The review: what people's labels say of a labeller, and the rates that they correct."""
