"""`kspfly adapt`: measure an aircraft, train on its twin, and try the result in flight."""
