"""Policies, their files and ours. Small networks fly from here, with no PyTorch."""
