"""What an installation needs of a library, worked out from the targets that it depends on."""

_Headers = provider(fields = ["files"])

def _public_headers_impl(target, ctx):
    own = getattr(ctx.rule.files, "hdrs", [])
    if own:
        own = own + [file for file in ctx.rule.files.textual_hdrs if file.extension == "inc"]
    below = [dep[_Headers].files for dep in getattr(ctx.rule.attr, "deps", [])]
    return [_Headers(files = depset(own, transitive = below))]

_public_headers = aspect(implementation = _public_headers_impl, attr_aspects = ["deps"])

def _header_set_impl(ctx):
    files = depset(transitive = [dep[_Headers].files for dep in ctx.attr.deps])
    return [DefaultInfo(files = files, runfiles = ctx.runfiles(transitive_files = files))]

header_set = rule(
    implementation = _header_set_impl,
    attrs = {"deps": attr.label_list(aspects = [_public_headers])},
    doc = "The `hdrs` of some libraries, and of all that they depend on.",
)

_MERGE = """set -e
object=$(mktemp -d)/caffe.o
ld -r -o "$object" --whole-archive "${@:2}"
ar rcsD "$1" "$object"
rm -r "${object%/*}"
"""

def _static_library_impl(ctx):
    inputs = ctx.attr.library[CcInfo].linking_context.linker_inputs.to_list()
    archives = [
        library.pic_static_library or library.static_library
        for linker_input in inputs
        for library in linker_input.libraries
    ]
    ctx.actions.run_shell(
        command = _MERGE,
        arguments = [file.path for file in [ctx.outputs.archive] + archives],
        inputs = archives,
        outputs = [ctx.outputs.archive],
        mnemonic = "MergeObjects",
        use_default_shell_env = True,
    )
    if ctx.outputs.link_flags:
        flags = [flag for linker_input in inputs for flag in linker_input.user_link_flags]
        ctx.actions.write(ctx.outputs.link_flags, " ".join(depset(flags).to_list()))

static_library = rule(
    implementation = _static_library_impl,
    attrs = {
        "library": attr.label(providers = [CcInfo]),
        "archive": attr.output(),
        "link_flags": attr.output(),
    },
    doc = """An archive of a library with all that it depends on, and the system's libraries that it
    needs. The archive has one member, so a linker cannot drop the layers that nothing names.""",
)
