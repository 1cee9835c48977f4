"""How UAVs move, what it costs them, and what keeps them apart."""
