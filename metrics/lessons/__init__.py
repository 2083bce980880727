"""A short course on how the metrics behave. Every number in it comes from the engine.

Importing this package fills the course, in the order of these modules.
"""

from . import numbers, pitfalls, mistakes, studies, registering  # noqa: F401, I001
