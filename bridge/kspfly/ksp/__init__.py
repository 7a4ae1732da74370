"""The game itself, through the kRPC mod."""
