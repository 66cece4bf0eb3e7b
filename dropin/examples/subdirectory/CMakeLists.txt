# cmake -S . -B build && cmake --build build
cmake_minimum_required(VERSION 3.21)
project(optimize LANGUAGES CXX)

add_subdirectory(../../.. spirula)

add_executable(optimize ../optimize.cpp)
target_link_libraries(optimize PRIVATE SPIRV-Tools-opt)
