"""Why a method fails: one examination of each structure, and what a cohort's examinations add up to."""
