# Builds one shader for spirula_add_shaders, which runs this with `cmake -P` and sets its variables.
cmake_minimum_required(VERSION 3.21...3.31)

# Runs a tool, whose messages go straight to the build's output.
function(run step)
  execute_process(COMMAND ${ARGN} RESULT_VARIABLE status)
  if(NOT status EQUAL 0)
    message(FATAL_ERROR "Could not ${step} ${source} (${ARGV1}: ${status})")
  endif()
endfunction()

# Sets `result` to `text` as a dependency file spells a path.
function(escape result text)
  string(REGEX REPLACE "([ #])" "\\\\\\1" text "${text}")
  string(REPLACE "$" "$$" text "${text}")
  set(${result} "${text}" PARENT_SCOPE)
endfunction()

# The result of an older source must not outlive a failure, and pass for that of this one.
file(REMOVE "${output}")
cmake_path(GET output PARENT_PATH output_folder)
cmake_path(GET work PARENT_PATH work_folder)
file(MAKE_DIRECTORY "${output_folder}" "${work_folder}")

# Generator expressions are resolved by now. One that does not apply has left an empty item.
foreach(definition ${definitions})
  list(APPEND options "-D${definition}")
endforeach()
foreach(folder ${includes})
  cmake_path(ABSOLUTE_PATH folder NORMALIZE)
  list(APPEND options "-I${folder}")
endforeach()
if(kind STREQUAL "glslc")
  list(APPEND options -MD -MF "${work}.listed")
else()
  list(APPEND options --quiet --depfile "${work}.listed")
endif()
run(compile "${compiler}" ${options} "${source}" -o "${work}.spv")

# The compiler's list is for its own output, which is not the file that the build knows.
file(READ "${work}.listed" listed)
string(FIND "${listed}" ".spv: " at)
if(at EQUAL -1)
  message(FATAL_ERROR "${work}.listed is not a list of dependencies")
endif()
math(EXPR at "${at} + 5")
string(SUBSTRING "${listed}" ${at} -1 listed)
if(kind STREQUAL "glslc")
  # glslc escapes nothing. All the paths are full ones, so a space parts two only before a root.
  string(REPLACE "\\" "/" listed "${listed}")
  escape(listed "${listed}")
  string(REGEX REPLACE "\\\\ (/|[A-Za-z]:/)" " \\1" listed "${listed}")
else()
  # glslang escapes these too, and CMake would take the backslash for a part of the name.
  string(REGEX REPLACE "\\\\([][:\\\\])" "\\1" listed "${listed}")
endif()
escape(rule "${output}")
file(WRITE "${work}.d" "${rule}:${listed}")

run(optimize "${spirula}" opt ${flags} "${work}.spv" -o "${output}")
