"""The files in which registration tools save their transforms."""
