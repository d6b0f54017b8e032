"""The CUDA toolkit, and compiling with nvcc."""

# Later generations compile the PTX when they first load it.
_ARCHITECTURES = [
    "-gencode=arch=compute_75,code=sm_75",
    "-gencode=arch=compute_80,code=sm_80",  # Also runs on sm_86 and sm_89.
    "-gencode=arch=compute_90a,code=sm_90a",  # With the products that only Hopper has.
    "-gencode=arch=compute_90,code=compute_90",
]

_BUILD = """package(default_visibility = ["//visibility:public"])

cc_library(
    name = "toolkit",
    hdrs = glob(["include/*.h", "include/*.hpp", "include/crt/*", "include/nv/**"], allow_empty = True),
    includes = ["include"],
    linkopts = ["-L{libraries}", "-Wl,-rpath,{libraries}", "-lcudart", "-lcublas", "-lcublasLt"],
)
"""

_DEFINITIONS = """ROOT = "{root}"
HAS_CUDNN = {cudnn}
HAS_NCCL = {nccl}
"""

# Distributions put cuDNN and NCCL with the system's libraries.
def _has_header(ctx, root, header):
    folders = [root + "/include", "/usr/include", "/usr/include/x86_64-linux-gnu"]
    return any([ctx.path(folder + "/" + header).exists for folder in folders])

def _toolkit(ctx):
    nvcc = ctx.which("nvcc")
    root = ctx.os.environ.get("CUDA_HOME") or (
        str(nvcc.realpath.dirname.dirname) if nvcc else "/usr/local/cuda"
    )
    found = ctx.path(root + "/bin/nvcc").exists
    if found:
        ctx.symlink(root + "/include", "include")
    ctx.file("BUILD", _BUILD.format(libraries = root + "/lib64"))
    ctx.file("found.bzl", _DEFINITIONS.format(
        root = root if found else "",
        cudnn = _has_header(ctx, root, "cudnn_graph.h"),
        nccl = _has_header(ctx, root, "nccl.h"),
    ))

cuda_toolkit = repository_rule(
    implementation = _toolkit,
    environ = ["CUDA_HOME"],
    local = True,
    doc = "The toolkit at CUDA_HOME, or that of the nvcc on the PATH, or in /usr/local/cuda.",
)

def _nvcc_object(ctx):
    if not ctx.attr.toolkit:
        fail("--config=cuda needs the CUDA toolkit, 12.1 or later. Put nvcc on the PATH, or set CUDA_HOME.")
    joined = ctx.actions.declare_file(ctx.label.name + ".cu")
    ctx.actions.write(joined, "".join(['#include "{}"\n'.format(src.path) for src in ctx.files.srcs]))
    compiled = ctx.actions.declare_file(ctx.label.name + ".pic.o")
    report = ctx.actions.declare_file(ctx.label.name + ".ptxas.txt")
    ctx.actions.run_shell(
        command = '"$@" 2>{0} || {{ grep -v -e "^ptxas info" -e "bytes spill" {0} >&2; exit 1; }}'.format(report.path),
        arguments = [ctx.attr.toolkit + "/bin/nvcc"] + _ARCHITECTURES + [
            "-std=c++17",
            "--extended-lambda",
            "--Werror=all-warnings",
            "--compiler-options=-fPIC,-O1",
            "--ptxas-options=--verbose",
            "--threads=0",
            "-I.",
            "-c",
            joined.path,
            "-o",
            compiled.path,
        ],
        inputs = depset(
            [joined] + ctx.files.srcs,
            transitive = [dep[CcInfo].compilation_context.headers for dep in ctx.attr.deps],
        ),
        outputs = [compiled, report],
        mnemonic = "Nvcc",
        progress_message = "Compiling {} with nvcc".format(ctx.label),
        use_default_shell_env = True,
    )
    return [DefaultInfo(files = depset([compiled])), OutputGroupInfo(report = depset([report]))]

nvcc_object = rule(
    implementation = _nvcc_object,
    attrs = {
        "srcs": attr.label_list(allow_files = [".cu"]),
        "deps": attr.label_list(providers = [CcInfo]),
        "toolkit": attr.string(),
    },
    doc = "Compiles its sources as one unit. The output group `report` has what ptxas says of each kernel.",
)
