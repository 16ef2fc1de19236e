"""Sonde's benchmarks. docs/performance.md describes the method."""
