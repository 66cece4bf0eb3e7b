# Installs the libraries, headers and programs, and the files through which builds find them. Every
# path in those is relative, so the prefix can be moved.

include(CMakePackageConfigHelpers)

set(made "${CMAKE_CURRENT_BINARY_DIR}/packages")
set(package_folder "${CMAKE_INSTALL_LIBDIR}/cmake")

install(TARGETS ${exported} EXPORT SPIRV-ToolsTargets)
install(TARGETS ${unexported})
install(EXPORT SPIRV-ToolsTargets DESTINATION "${package_folder}/SPIRV-Tools")
install(DIRECTORY include/ TYPE INCLUDE)

set(packages SPIRV-Tools SPIRV-Tools-opt SPIRV-Tools-link)
if(NOT SPIRV_SKIP_EXECUTABLES)
  install(DIRECTORY "${program_folder}/" TYPE BIN USE_SOURCE_PERMISSIONS)
  list(APPEND packages SPIRV-Tools-tools)
  # Not under the data folder, which may be anywhere: the package finds the program from its own place.
  install(DIRECTORY "${workspace}/cmake/" DESTINATION share/cmake/spirula)
endif()

foreach(package IN LISTS packages)
  set(template libraries)
  if(package STREQUAL "SPIRV-Tools-tools")
    set(template programs)
  endif()
  configure_package_config_file(cmake/${template}.cmake.in "${made}/${package}Config.cmake"
    INSTALL_DESTINATION "${package_folder}/${package}"
    PATH_VARS CMAKE_INSTALL_BINDIR CMAKE_INSTALL_INCLUDEDIR
    NO_SET_AND_CHECK_MACRO NO_CHECK_REQUIRED_COMPONENTS_MACRO)
  write_basic_package_version_file("${made}/${package}ConfigVersion.cmake"
                                   COMPATIBILITY AnyNewerVersion)
  install(FILES "${made}/${package}Config.cmake" "${made}/${package}ConfigVersion.cmake"
          DESTINATION "${package_folder}/${package}")
endforeach()

# Writes and installs `name`.pc. Its libraries are in the order that a static link needs.
function(spirula_pkg_config name libraries)
  file(RELATIVE_PATH to_prefix "${CMAKE_INSTALL_FULL_LIBDIR}" "${CMAKE_INSTALL_PREFIX}")
  file(RELATIVE_PATH to_headers "${CMAKE_INSTALL_FULL_LIBDIR}" "${CMAKE_INSTALL_FULL_INCLUDEDIR}")
  list(TRANSFORM system_libraries PREPEND -l REGEX "^[^-]")
  list(JOIN system_libraries " " private_libraries)
  configure_file(cmake/pkg-config.pc.in "${made}/${name}.pc" @ONLY)
  install(FILES "${made}/${name}.pc" DESTINATION "${CMAKE_INSTALL_LIBDIR}/pkgconfig")
endfunction()

spirula_pkg_config(SPIRV-Tools "-lSPIRV-Tools-link -lSPIRV-Tools-opt -lSPIRV-Tools")
spirula_pkg_config(SPIRV-Tools-shared -lSPIRV-Tools-shared)
