"""The only code that puts a cohort's records into words. Every interface prints these, and no code reads them.

A function gives its sentences apart, the main one first, so that a layout can set that one off.
"""
