"""The measurements behind docs/figures. Run one with `python -m benchmarks.NAME`."""
