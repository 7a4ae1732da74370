aircraft: trainer_jet.yaml  # a bridge would be sent its content
