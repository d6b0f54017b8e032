# The system's libraries. Their headers are on the compiler's own search path.
package(default_visibility = ["//visibility:public"])

[
    cc_library(
        name = name,
        linkopts = ["-l" + library for library in libraries],
    )
    for name, libraries in {
        "dnnl": ["dnnl"],
        "fmt": ["fmt"],
        "gflags": ["gflags"],
        "glog": ["glog"],
        "gtest": [
            "gmock",
            "gtest",
            "pthread",
        ],
        "hdf5": [
            "hdf5_serial_hl",
            "hdf5_serial",
        ],
        "highway": ["hwy"],
        "leveldb": ["leveldb"],
        "lmdb": ["lmdb"],
        "openmp": [
            "gomp",
            "pthread",
        ],
        "png": ["png"],
        "protobuf": ["protobuf"],
        "turbojpeg": ["turbojpeg"],
        "zip": ["zip"],
        "zlib": ["z"],
    }.items()
]

config_setting(
    name = "arm",
    values = {"cpu": "aarch64"},
)

# Named by its folder: the default may be the pthread build, which fights OpenMP for the cores.
OPENBLAS = [
    "-L/usr/lib/{0}-linux-gnu/openblas-openmp",
    "-Wl,-rpath,/usr/lib/{0}-linux-gnu/openblas-openmp",
    "-lopenblas",
]

cc_library(
    name = "openblas",
    linkopts = select({
        ":arm": [flag.format("aarch64") for flag in OPENBLAS],
        "//conditions:default": [flag.format("x86_64") for flag in OPENBLAS],
    }),
)
