"""How each policy does."""
