"""A run of the graph: its options, its nodes, and the processes that hold them."""
