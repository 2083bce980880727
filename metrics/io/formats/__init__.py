"""One module for each file format: from bytes to a raster, or back."""
