package(default_visibility = ["//visibility:public"])

# A folder uses only those above it in this list.
FOLDERS = [
    "base",
    "kernels",
    "graph",
    "proto",  # Below those three, which do without protobuf.
    "io",
    "data",
    "framework",
    "layers",
    "solvers",
    "report",
    "exchange",
    "builder",
    "models",
    "finetune",
    "compat",
    "c",
    "tools",
    "install",
    "python",
    "examples",
    "bench",
    "docs",
    "test",
]

# For `visibility`: ":io_and_below" is io/ with every folder that may use it.
[
    package_group(
        name = folder + "_and_below",
        packages = ["//{}/...".format(user) for user in FOLDERS[index:]],
    )
    for index, folder in enumerate(FOLDERS)
]

# The system's libraries. Their headers are on the compiler's own search path.
[
    cc_library(
        name = name,
        linkopts = ["-l" + library for library in libraries],
    )
    for name, libraries in {
        "boost_context": ["boost_context"],
        "csv": ["csv"],
        "exif": ["exif"],
        "fmt": ["fmt"],
        "gflags": ["gflags"],
        "gif": ["gif"],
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
        "pugixml": ["pugixml"],
        "tiff": ["tiff"],
        "turbojpeg": ["turbojpeg"],
        "webp": [
            "webpdemux",
            "webp",
        ],
        "yaml": ["yaml-cpp"],
        "zip": ["zip"],
        "zlib": ["z"],
    }.items()
]

cc_library(
    name = "protobuf",
    linkopts = ["-lprotobuf"],
    visibility = [":proto_and_below"],
)

config_setting(
    name = "cuda",
    define_values = {"cuda": "on"},
)

config_setting(
    name = "arm",
    values = {"cpu": "aarch64"},
)

# Bazel files the compiler that $CC names under this machine's processor, whatever it compiles for.
cc_toolchain_suite(
    name = "cross_compiler",
    tags = ["manual"],
    toolchains = {"aarch64": "@local_config_cc//:cc-compiler-k8"},
)

# Named by its folder: the default may be the pthread build, which starts threads of its own.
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
