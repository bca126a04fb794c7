"""Speed and scale measurements. `make bench` runs `benchmarks.run`."""
