# Doppio's C API, for find_package(Doppio). Link the target Doppio::doppio.

get_filename_component(_doppio_prefix "${CMAKE_CURRENT_LIST_DIR}" REALPATH)
get_filename_component(_doppio_prefix "${_doppio_prefix}/../../.." ABSOLUTE)

if(NOT TARGET Doppio::doppio)
  add_library(Doppio::doppio SHARED IMPORTED)
  set_target_properties(Doppio::doppio PROPERTIES
    IMPORTED_LOCATION "${_doppio_prefix}/lib/libdoppio.so"
    INTERFACE_INCLUDE_DIRECTORIES "${_doppio_prefix}/include")
endif()

unset(_doppio_prefix)
