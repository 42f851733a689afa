"""Running the ONNX networks that ship in the package."""
