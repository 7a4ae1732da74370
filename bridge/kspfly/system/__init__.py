"""What we need of the operating system: addresses, and atomic writes."""
