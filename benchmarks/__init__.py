"""Speed, memory and quality figures. `make bench` runs the speeds; see docs/benchmarks.md."""
