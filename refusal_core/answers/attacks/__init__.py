"""Success as an attacker meets it."""
