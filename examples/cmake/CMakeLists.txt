# Compiles a shader with glslang or glslc, and optimizes it. From the root of the checkout:
#   cargo build --release
#   cmake -S examples/cmake -B target/shaders -DCMAKE_PREFIX_PATH="$PWD"
#   cmake --build target/shaders
cmake_minimum_required(VERSION 3.21)
project(example NONE)

find_package(spirula REQUIRED)

spirula_add_shaders(shaders
  SOURCES shaders/fill.comp
  INCLUDE_DIRECTORIES shaders/include
  TARGET_ENV vulkan1.1)
