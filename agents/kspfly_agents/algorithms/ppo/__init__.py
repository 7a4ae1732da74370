"""Proximal policy optimisation: Schulman, Wolski, Dhariwal, Radford and Klimov, 2017."""
