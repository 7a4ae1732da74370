"""Tasks: starts, observations, actions, rewards and endings, written once for every backend."""
