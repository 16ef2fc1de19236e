# find_package(Sonde) defines:
#   Sonde::headers        sonde.h and sonde/auditor.h; there is nothing to link
#   Sonde::sonde          the program, for add_test and custom commands
#   Sonde_FORTRAN_SOURCE  sonde.f90, to compile with a Fortran program
get_filename_component(_sonde_prefix "${CMAKE_CURRENT_LIST_DIR}" REALPATH)
get_filename_component(_sonde_prefix "${_sonde_prefix}/../../.." ABSOLUTE)

if(NOT TARGET Sonde::headers)
  add_library(Sonde::headers INTERFACE IMPORTED)
  set_target_properties(Sonde::headers PROPERTIES
    INTERFACE_INCLUDE_DIRECTORIES "${_sonde_prefix}/include")
  add_executable(Sonde::sonde IMPORTED)
  set_target_properties(Sonde::sonde PROPERTIES IMPORTED_LOCATION "${_sonde_prefix}/bin/sonde")
endif()
set(Sonde_FORTRAN_SOURCE "${_sonde_prefix}/include/sonde.f90")
unset(_sonde_prefix)
