exports_files([
    "adding_a_layer.md",
    "cpp.md",
    "onnx.md",
    "porting_a_layer.md",
    "reference.md",
])
