"""Studies: grids of scenarios, algorithms and seeds, with their tables and figures."""
