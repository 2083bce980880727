"""Surface models, and the distances between surfaces."""
