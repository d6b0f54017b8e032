/* Python loads the module with RTLD_LOCAL, so only a plugin that links libcaffe.so sees these:
   namespace caffe, and what protoc wrote for it. Other libraries' names stay inside. */
{
  global:
    PyInit__native;
    _ZN5caffe*; _ZNK5caffe*; _ZZN5caffe*; _ZZNK5caffe*; _ZGVZN5caffe*; _ZT*N5caffe*;
    _ZN6google8protobuf5Arena18CreateMaybeMessageIN5caffe*; descriptor_table_caffe_*;
  local: *;
};
