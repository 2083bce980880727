"""How far the raters agree, and whether a method agrees with them as well."""
