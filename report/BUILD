load("//bazel:rules.bzl", "doppio_library")

genrule(
    name = "generate",
    srcs = ["events.proto"],
    outs = [
        "events.pb.cc",
        "events.pb.h",
    ],
    cmd = "protoc --cpp_out=$(GENDIR) $<",
)

doppio_library(
    name = "events",
    srcs = ["events.pb.cc"],
    hdrs = ["events.pb.h"],
    tags = ["generated"],
    deps = ["//bazel:protobuf"],
)

# page.html as a string, with each line "@include FILE" replaced by that file.
genrule(
    name = "embed_page",
    srcs = glob(["page/*"]),
    outs = ["page_template.cc"],
    cmd = """
        {
          printf 'namespace caffe {\\nconst char* PageTemplate() { return R"page('
          while IFS= read -r line; do
            case $$line in
              "@include "*) cat "report/page/$${line#* }" ;;
              *) printf '%s\\n' "$$line" ;;
            esac
          done < report/page/page.html
          printf ')page"; }\\n}\\n'
        } > $@
    """,
)

doppio_library(
    name = "page_template",
    srcs = ["page_template.cc"],
    tags = ["generated"],
)

doppio_library(
    name = "report",
    srcs = glob(["*.cpp", "review/*.cpp"]),
    hdrs = glob(["*.hpp", "review/*.hpp"]),
    visibility = ["//bazel:report_and_below"],
    deps = [
        ":events",
        ":page_template",
        "//base",
        "//bazel:glog",
        "//data",
        "//framework:net",
        "//framework/definition",
        "//io:files",
        "//io/images",
        "//io/text:json",
        "//io/text:prototxt",
        "//io/weights",
        "//kernels/detection:box",
        "//layers/data",
        "//solvers",
    ],
)
