"""The slice viewer: one canvas component for the dashboard, notebooks and reports. It knows none of them.

Python describes a scene as layers, each with a source of its data. The browser gets the data and draws.
"""
