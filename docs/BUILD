exports_files([
    "adding_a_layer.md",
    "reference.md",
])
