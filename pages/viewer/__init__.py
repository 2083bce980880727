"""The slice viewer: one canvas component for cases, registrations and lessons.

Python describes a scene as layers, each with the address of its data. The browser fetches the data and draws.
"""
