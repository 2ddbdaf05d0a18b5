"""Statistics on the verdict table. They return frozen results, and draw nothing."""
