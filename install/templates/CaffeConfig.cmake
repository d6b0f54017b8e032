# Doppio, for find_package(Caffe).
#
# Targets:
#   caffe          The shared library
#   caffe_static   The static library
#   caffe_test     GoogleTest and a main, for tests that use caffe/test/. Link one of the above too
#
# Variables, as in Caffe: Caffe_LIBRARIES, Caffe_INCLUDE_DIRS, Caffe_DEFINITIONS, Caffe_CPU_ONLY,
# Caffe_HAVE_CUDA and Caffe_HAVE_CUDNN. Where OpenCV is installed they bring it in, with USE_OPENCV.

get_filename_component(_caffe_prefix "${CMAKE_CURRENT_LIST_DIR}" REALPATH)
get_filename_component(_caffe_prefix "${_caffe_prefix}/../../.." ABSOLUTE)

set(Caffe_LIBRARIES caffe)
set(Caffe_INCLUDE_DIRS "${_caffe_prefix}/include" /usr/include/hdf5/serial)
set(Caffe_DEFINITIONS @DEFINITIONS@)
set(Caffe_CPU_ONLY @CPU_ONLY@)
set(Caffe_HAVE_CUDA @HAVE_CUDA@)
set(Caffe_HAVE_CUDNN OFF)

if(NOT OpenCV_FOUND)
  find_package(OpenCV QUIET COMPONENTS core imgcodecs imgproc)
endif()
set(_caffe_opencv "")
if(OpenCV_FOUND)
  set(_caffe_opencv ${OpenCV_LIBS})
  list(APPEND Caffe_DEFINITIONS -DUSE_OPENCV)
endif()

function(_caffe_import target kind file)
  if(NOT TARGET ${target})
    add_library(${target} ${kind} IMPORTED)
    set_target_properties(${target} PROPERTIES
      IMPORTED_LOCATION "${_caffe_prefix}/lib/${file}"
      INTERFACE_COMPILE_OPTIONS "${Caffe_DEFINITIONS}"
      INTERFACE_INCLUDE_DIRECTORIES "${Caffe_INCLUDE_DIRS}"
      INTERFACE_LINK_LIBRARIES "${ARGN}")
  endif()
endfunction()

_caffe_import(caffe SHARED libcaffe.so @PUBLIC_LIBRARIES@ ${_caffe_opencv})
_caffe_import(caffe_static STATIC libcaffe.a @ALL_LIBRARIES@ ${_caffe_opencv})
_caffe_import(caffe_test STATIC libcaffe_test_main.a -lgtest -lboost_thread @PUBLIC_LIBRARIES@)
set_property(TARGET caffe_test PROPERTY INTERFACE_COMPILE_FEATURES cxx_std_14) # For GoogleTest.

unset(_caffe_opencv)
unset(_caffe_prefix)
