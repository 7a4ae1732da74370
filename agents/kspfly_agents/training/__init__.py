"""One harness for every learner: settings, the loop, run folders and learning curves."""
