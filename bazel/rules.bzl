"""The C++ rules of the project.

A target's sources are compiled as one translation unit. Most of the time that a compiler or a
linter spends on a small file goes into the protobuf and GoogleTest headers, so this makes a cold
build several times faster. The price: file-local names must differ within a target.
"""

# Arithmetic is optimised fully. Code that only decides which kernel to call gains nothing from it.
_HOT = ["-O3", "-fno-math-errno", "-fno-trapping-math"] + select({
    # There GCC fuses a product with a sum in some instances of a template and not in others, so
    # results that should be equal would differ. The products call MulAdd themselves.
    "//bazel:arm": ["-ffp-contract=off"],
    "//conditions:default": [],
})
_COLD = ["-O1"]

def _joined(name, srcs):
    """Returns the sources and the dependencies that compile `srcs` as one unit."""
    units = [src for src in srcs if src.endswith((".cpp", ".cu"))]
    if len(units) < 2:
        return srcs, []
    lines = ["'#include \"{}/{}\"'".format(native.package_name(), unit) for unit in units]
    native.genrule(
        name = name + "_join",
        outs = [name + "_joined.cpp"],
        cmd = "printf '%s\\n' {} > $@".format(" ".join(lines)),
    )
    native.cc_library(
        name = name + "_parts",
        textual_hdrs = units,
        visibility = ["//visibility:private"],
    )
    others = [src for src in srcs if src not in units]
    return others + [name + "_joined.cpp"], [name + "_parts"]

def doppio_library(name, srcs = [], deps = [], copts = [], hot = False, join = True, **kwargs):
    """A library. `hot` marks inner loops; `join = False` compiles each source on its own.

    It is always linked whole: layers register themselves, and libcaffe.so and the command offer
    users' code more than they call.
    """
    kwargs["alwayslink"] = True
    srcs, parts = _joined(name, srcs) if join else (srcs, [])
    native.cc_library(
        name = name,
        srcs = srcs,
        deps = deps + parts,
        copts = (_HOT if hot else _COLD) + copts,
        **kwargs
    )

def doppio_binary(name, srcs = [], deps = [], copts = [], **kwargs):
    """A program."""
    srcs, parts = _joined(name, srcs)
    native.cc_binary(name = name, srcs = srcs, deps = deps + parts, copts = _COLD + copts, **kwargs)

def doppio_test(name, srcs, deps = [], copts = [], **kwargs):
    """A GoogleTest program, which runs in the root of the workspace."""
    srcs, parts = _joined(name, srcs)
    native.cc_test(
        name = name,
        srcs = srcs,
        deps = deps + parts + ["//test:main"],
        copts = ["-O0", "-U_FORTIFY_SOURCE"] + copts,
        **kwargs
    )

def doppio_layers(name, deps = [], file_layers = [], file_deps = []):
    """A folder of layers.

    `file_layers` are patterns for the sources of those that need the data formats. They make the
    target ":file_layers", which the C library leaves out.
    """
    apart = native.glob(file_layers)
    doppio_library(
        name = name,
        srcs = native.glob(["*.cpp"], exclude = apart),
        hdrs = native.glob(["*.hpp"], exclude = apart),
        deps = deps + ["//framework:layer"],
        visibility = ["//bazel:layers_and_below"],
    )
    if apart:
        doppio_library(
            name = "file_layers",
            srcs = [file for file in apart if file.endswith(".cpp")],
            hdrs = [file for file in apart if file.endswith(".hpp")],
            deps = file_deps + [name],
            visibility = ["//bazel:layers_and_below"],
        )
    native.filegroup(
        name = "headers",
        srcs = native.glob(["*.hpp"]),
        visibility = ["//layers:__pkg__"],
    )

def doppio_operators(name, deps = []):
    """A folder of ONNX's operators, for the Operator layer."""
    doppio_library(
        name = name,
        srcs = native.glob(["*.cpp", "*.hpp"]),
        deps = deps + ["//layers/operators"],
        visibility = ["//bazel:layers_and_below"],
    )

def _link_only(ctx):
    linked = cc_common.merge_cc_infos(cc_infos = [dep[CcInfo] for dep in ctx.attr.libraries])
    return [CcInfo(linking_context = linked.linking_context)]

link_only = rule(
    implementation = _link_only,
    attrs = {"libraries": attr.label_list(providers = [CcInfo])},
    doc = """Libraries without their headers. What depends on this is not compiled again when
    they change, and is the same in a build without them.""",
)

def _link_without(ctx):
    linked = cc_common.merge_cc_infos(cc_infos = [dep[CcInfo] for dep in ctx.attr.libraries])
    kept = []
    for linker_input in linked.linking_context.linker_inputs.to_list():
        owner = linker_input.owner
        repository = "@" + owner.workspace_name if owner.workspace_name else ""
        label = "{}//{}:{}".format(repository, owner.package, owner.name)
        if not any([label.startswith(prefix) for prefix in ctx.attr.without]):
            kept.append(linker_input)
    return [CcInfo(linking_context = cc_common.create_linking_context(linker_inputs = depset(kept)))]

link_without = rule(
    implementation = _link_without,
    attrs = {
        "libraries": attr.label_list(providers = [CcInfo]),
        "without": attr.string_list(),
    },
    doc = """Like link_only, less the targets whose labels start with one of `without`. It lets a
    program link another implementation of what those define.""",
)
