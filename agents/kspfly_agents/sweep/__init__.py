"""Many runs, over seeds and settings, on Ray Tune."""
