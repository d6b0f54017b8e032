"""The headers of the Python that the extension module is built for."""

# Debian's own Python and pybind11, unless DOPPIO_PYTHON_INCLUDES lists other folders.
_ASK_DEBIAN = ["/usr/bin/python3", "-c", "import sysconfig; print(sysconfig.get_path('include'))"]

_BUILD = """cc_library(
    name = "headers",
    hdrs = glob(["**/*.h"], allow_empty = True),
    includes = {},
    visibility = ["//visibility:public"],
)
"""

def _python_headers(ctx):
    listed = ctx.os.environ.get("DOPPIO_PYTHON_INCLUDES") or ctx.execute(_ASK_DEBIAN).stdout.strip()
    links = []
    for folder in listed.split(":"):
        links.append("include_{}".format(len(links)))
        ctx.symlink(folder, links[-1])
    ctx.file("BUILD", _BUILD.format(links))

python_headers = repository_rule(
    implementation = _python_headers,
    environ = ["DOPPIO_PYTHON_INCLUDES"],
    local = True,
)
