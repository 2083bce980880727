"""Many cases: pairing their files, scoring them, and the statistics over them."""
