# cmake -S . -B build -DCMAKE_PREFIX_PATH=PREFIX && cmake --build build
cmake_minimum_required(VERSION 3.21)
project(optimize LANGUAGES CXX)

find_package(SPIRV-Tools-opt CONFIG REQUIRED)

add_executable(optimize ../optimize.cpp)
target_link_libraries(optimize PRIVATE SPIRV-Tools-opt)
