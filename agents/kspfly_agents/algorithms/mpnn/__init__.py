"""A message-passing policy for routing, which learns from the planner."""
