"""The learners, and the buffers and layers that they share."""
