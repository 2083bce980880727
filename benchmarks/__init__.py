"""Speed and memory, as ratios measured side by side. docs/performance.md gives the method and the figures."""
