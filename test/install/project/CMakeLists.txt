cmake_minimum_required(VERSION 3.13)
project(gain CXX)

set(CMAKE_CXX_STANDARD 11)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
find_package(Caffe 1.0 REQUIRED)

# The layer and its tests are compiled once, by Caffe's variables, and linked in several ways.
include_directories(${Caffe_INCLUDE_DIRS})
add_definitions(${Caffe_DEFINITIONS})
add_library(layer OBJECT gain_layer.cpp)
add_library(tests OBJECT gain_layer_test.cpp)
target_link_libraries(tests PRIVATE caffe_test)

add_executable(test_shared)
target_link_libraries(test_shared layer tests caffe_test ${Caffe_LIBRARIES})
add_executable(test_static)
target_link_libraries(test_static layer tests caffe_test caffe_static)

# Here the loader searches libcaffe.so before the library with the layer.
add_library(gain_shared SHARED)
target_link_libraries(gain_shared PRIVATE layer caffe)
add_executable(test_library)
target_link_libraries(test_library tests caffe_test caffe -Wl,--no-as-needed gain_shared)

add_library(gain MODULE)
target_link_libraries(gain layer caffe)
add_library(gain_unlinked MODULE)
target_link_libraries(gain_unlinked layer)
