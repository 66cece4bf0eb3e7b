# Compiles a shader with glslang and optimizes it with spirula; both must be on PATH.
#   cmake -S examples/cmake -B build && cmake --build build
cmake_minimum_required(VERSION 3.18)
project(shaders NONE)

find_program(GLSLANG NAMES glslang glslangValidator REQUIRED)
find_program(SPIRULA spirula REQUIRED)

function(add_shader source)
  set(path ${CMAKE_CURRENT_SOURCE_DIR}/${source})
  add_custom_command(
    OUTPUT ${source}.spv
    COMMAND ${GLSLANG} -V --target-env vulkan1.1 ${path} -o ${source}.unoptimized.spv
    COMMAND ${SPIRULA} opt -O --target-env=vulkan1.1 ${source}.unoptimized.spv -o ${source}.spv
    DEPENDS ${path}
    VERBATIM)
  add_custom_target(shader-${source} ALL DEPENDS ${source}.spv)
endfunction()

add_shader(fill.comp)
