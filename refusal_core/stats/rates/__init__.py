"""One policy's rates, with their intervals, weakest link and noise."""
