# The libraries, programs and CMake targets of SPIRV-Tools, made from spirula. See docs/drop-in.md.
cmake_minimum_required(VERSION 3.21)

# Clients find the headers through spirv-tools_SOURCE_DIR, which this name defines.
project(spirv-tools VERSION 2026.4.1 LANGUAGES CXX)

if(WIN32)
  message(FATAL_ERROR "spirula's C and C++ libraries need a Unix toolchain")
endif()

# A client may reach this folder through a link.
file(REAL_PATH "${CMAKE_CURRENT_SOURCE_DIR}" here)
cmake_path(GET here PARENT_PATH workspace)
file(REAL_PATH "${CMAKE_SOURCE_DIR}" top)
set(is_top_level OFF)
if(top STREQUAL here OR top STREQUAL workspace)
  set(is_top_level ON)
endif()

option(SPIRV_SKIP_EXECUTABLES "Do not build spirula and its Khronos names" OFF)
option(SKIP_SPIRV_TOOLS_INSTALL "Install nothing" OFF)

include(GNUInstallDirs)
set(programs spirv-as spirv-cfg spirv-dis spirv-link spirv-opt spirv-reduce spirv-val)
set(program_folder "${CMAKE_CURRENT_BINARY_DIR}/tools")

include(cmake/rust.cmake)
include(cmake/libraries.cmake)
include("${workspace}/cmake/SpirulaShaders.cmake")
if(NOT SKIP_SPIRV_TOOLS_INSTALL)
  include(cmake/install.cmake)
endif()
