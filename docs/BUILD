exports_files([
    "adding_a_layer.md",
    "cpp.md",
    "reference.md",
])
