filegroup(
    name = "nets",
    srcs = glob(["nets/*.prototxt"]),
    visibility = ["//test:__subpackages__"],
)
