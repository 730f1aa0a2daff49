"""What runs a model: the spaCy pipeline and the ONNX encoders."""
