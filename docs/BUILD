exports_files([
    "adding_a_layer.md",
    "cpp.md",
    "onnx.md",
    "reference.md",
])
