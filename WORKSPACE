workspace(name = "doppio")

# Bazel would download these four. Debian's copies and two stand-ins keep the build off the network.
local_repository(
    name = "rules_cc",
    path = "bazel/stand_ins/rules_cc",
)

local_repository(
    name = "remote_coverage_tools",
    path = "bazel/stand_ins/remote_coverage_tools",
)

local_repository(
    name = "rules_java",
    path = "/usr/share/bazel/rules/java",
)

local_repository(
    name = "bazel_skylib",
    path = "/usr/share/bazel/tools/skylib",
)

load("//bazel:python.bzl", "python_headers")

python_headers(name = "python")

load("//bazel:cuda.bzl", "cuda_toolkit")

cuda_toolkit(name = "cuda")
