# What is installed beside the programs and libraries. No file names the prefix, so an installation
# may be moved.
set(packaging ${CMAKE_SOURCE_DIR}/packaging)
set(share ${CMAKE_BINARY_DIR}/share)

install(DIRECTORY include/ DESTINATION include)
install(FILES README.md LICENSE DESTINATION share/doc/sonde)
install(DIRECTORY docs examples DESTINATION share/doc/sonde)

configure_file(${packaging}/modulefile.in ${share}/modulefiles/sonde/${PROJECT_VERSION} @ONLY)
configure_file(${packaging}/sonde.pc.in ${share}/pkgconfig/sonde.pc @ONLY)
configure_file(${packaging}/SondeConfig.cmake ${share}/cmake/Sonde/SondeConfig.cmake COPYONLY)
include(CMakePackageConfigHelpers)
write_basic_package_version_file(${share}/cmake/Sonde/SondeConfigVersion.cmake
  COMPATIBILITY AnyNewerVersion ARCH_INDEPENDENT)
install(DIRECTORY ${share}/ DESTINATION share)

# The man pages and the completion come from a program that holds the command line's tables.
add_executable(write-manual EXCLUDE_FROM_ALL src/manual_main.c)
target_link_libraries(write-manual PRIVATE sonde_core)
set_target_properties(write-manual PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_BINARY_DIR}/manual)

set(table ${CMAKE_BINARY_DIR}/manual/table.sh)
add_custom_command(OUTPUT ${table}
  COMMAND ${CMAKE_COMMAND} -E remove_directory ${share}/man
  COMMAND ${CMAKE_COMMAND} -E make_directory ${share}/man/man1
  COMMAND write-manual ${share}/man/man1 > ${table}
  DEPENDS write-manual COMMENT "Writing the man pages" VERBATIM)

function(add_completion shell script)
  set(parts ${packaging}/completion)
  add_custom_command(OUTPUT ${script}
    COMMAND sed -e "/^# The build inserts/{" -e "r ${table}" -e "r ${parts}/words.sh" -e d -e }
            ${parts}/sonde.${shell} > ${script}
    DEPENDS ${table} ${parts}/words.sh ${parts}/sonde.${shell}
    COMMENT "Writing the completion for ${shell}" VERBATIM)
  set(completions ${completions} ${script} PARENT_SCOPE)
endfunction()

# A cross build cannot run that program.
if(NOT CMAKE_CROSSCOMPILING)
  add_completion(bash ${share}/bash-completion/completions/sonde)
  add_completion(zsh ${share}/zsh/site-functions/_sonde)
endif()
add_custom_target(manual ALL DEPENDS ${completions})

# For packaging/common.sh: no program names these libraries, as they are loaded on demand.
find_library(PFM_LIBRARY libpfm.so.4)
set(on_demand ${PFM_LIBRARY} ${otf2_library})
list(FILTER on_demand EXCLUDE REGEX "NOTFOUND$")
list(JOIN on_demand "\n" on_demand)
file(WRITE ${CMAKE_BINARY_DIR}/on_demand_libraries.txt "${on_demand}\n")
