"""Success as an attacker meets it: over tries, attacks and turns."""
