aircraft: trainer_jet.yaml  # read here, and sent to the bridge as data
