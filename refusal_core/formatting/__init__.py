"""How figures and names are spelt, in sentences and charts alike."""
