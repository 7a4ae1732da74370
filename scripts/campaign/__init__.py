"""A seeded search for ways to lose an aircraft. `loss_campaign.py` runs it."""
