"""Which answers a stakeholder's document holds, and in what order."""
