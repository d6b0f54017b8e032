"""Headers as files for a test to read."""

def _headers_under(ctx):
    headers = depset(transitive = [
        library[CcInfo].compilation_context.headers
        for library in ctx.attr.libraries
    ])
    files = [file for file in headers.to_list() if file.short_path.startswith(ctx.attr.folder)]
    return [DefaultInfo(files = depset(files), runfiles = ctx.runfiles(files))]

headers_under = rule(
    doc = "The headers under `folder` that `libraries` can include. It compiles nothing.",
    implementation = _headers_under,
    attrs = {
        "folder": attr.string(mandatory = True),
        "libraries": attr.label_list(providers = [CcInfo]),
    },
)
