"""MADDPG: decentralised actors that learn from centralised critics."""
