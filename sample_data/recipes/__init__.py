"""How each sample is made."""
