# The package `spirula`, which has the function spirula_add_shaders. See docs/cmake.md.
if(CMAKE_VERSION VERSION_LESS 3.21)
  set(spirula_FOUND FALSE)
  set(spirula_NOT_FOUND_MESSAGE "spirula's package needs CMake 3.21 or later")
  return()
endif()
include("${CMAKE_CURRENT_LIST_DIR}/SpirulaShaders.cmake")
