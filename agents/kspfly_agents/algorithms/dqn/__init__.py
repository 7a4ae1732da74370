"""Deep Q-learning: double, dueling and n-step."""
