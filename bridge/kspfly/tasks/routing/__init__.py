"""The Drone Routing Problem: collision-free routes on a graph."""
