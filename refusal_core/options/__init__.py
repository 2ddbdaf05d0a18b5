"""Each option, declared once. Its flag, keyword, control and address all come from that."""
