"""The viewer, the charts and the lists as parts of the dashboard, with the addresses that serve their data."""
