"""clang-tidy as an aspect: one cached action for each translation unit, and no object files."""

_FLAGS = [
    # .clang-tidy makes warnings errors. Left as -Werror, those in generated headers would count.
    "-Wno-error",
    # Warnings cost next to nothing, where a check that finds the same walks the whole unit.
    "-Wimplicit-fallthrough",
    "-Wnon-virtual-dtor",
    "-Wzero-as-null-pointer-constant",
    # The build's flags are GCC's.
    "-Wno-ignored-optimization-argument",
    "-Wno-unknown-warning-option",
    # GCC's own std::stable_sort calls a deprecated function. The build reports the project's.
    "-Wno-deprecated-declarations",
    # clang-tidy does not walk system headers, and the schema's is the largest.
    "--system-header-prefix=proto/",
    # Highway would parse each kernel once for every instruction set.
    "-DHWY_COMPILE_ONLY_STATIC",
]

# Version 22 is twice as fast as Debian's default, as it skips system headers. omp.h is GCC's.
# Prints the log only on failure, without the count of ignored warnings or the sandbox's path.
_COMMAND = """clang-tidy-22 "${@:2}" -idirafter "$(g++ -print-file-name=include)" >"$1" 2>&1 ||
  { sed -E "/ generated.$/d; s,$PWD/([.]/)?,," "$1"; exit 1; }"""

def _compiler_arguments(target, ctx):
    context = target[CcInfo].compilation_context
    arguments = ctx.actions.args()
    arguments.add_all(ctx.fragments.cpp.copts + ctx.fragments.cpp.cxxopts + ctx.rule.attr.copts)
    arguments.add_all(context.defines, format_each = "-D%s")
    arguments.add_all(ctx.rule.attr.local_defines, format_each = "-D%s")
    arguments.add_all(context.includes, before_each = "-I")
    arguments.add_all(context.quote_includes, before_each = "-iquote")
    arguments.add_all(context.system_includes, before_each = "-isystem")
    arguments.add_all(_FLAGS)
    return arguments

def _check(unit, target, ctx):
    log = ctx.actions.declare_file("{}.tidy/{}.log".format(target.label.name, unit.short_path))
    config = ctx.file._config
    ctx.actions.run_shell(
        command = _COMMAND,
        arguments = [log.path, "--quiet", "--config-file=" + config.path, unit.path, "--"] +
                    [_compiler_arguments(target, ctx)],
        inputs = depset([unit, config], transitive = [target[CcInfo].compilation_context.headers]),
        outputs = [log],
        mnemonic = "ClangTidy",
        progress_message = "Linting " + unit.short_path,
        use_default_shell_env = True,
    )
    return log

def _clang_tidy(target, ctx):
    if ctx.rule.kind not in ("cc_binary", "cc_library", "cc_test"):
        return []
    if "generated" in ctx.rule.attr.tags:
        return []
    logs = [_check(src, target, ctx) for src in ctx.rule.files.srcs if src.extension == "cpp"]
    return [OutputGroupInfo(clang_tidy = logs)]

clang_tidy = aspect(
    implementation = _clang_tidy,
    attrs = {"_config": attr.label(default = "//:.clang-tidy", allow_single_file = True)},
    fragments = ["cpp"],
)
