cmake_minimum_required(VERSION 3.16)
project(sonde VERSION 0.1.0 LANGUAGES C)

option(SONDE_WERROR "Treat warnings as errors" OFF)
option(SONDE_SANITIZE "Build with AddressSanitizer and UBSan" OFF)
option(SONDE_TESTS "Build the unit tests and the benchmarks' tools" OFF)

if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE RelWithDebInfo)
endif()
set(CMAKE_C_FLAGS_RELWITHDEBINFO "-O2 -g")
set(CMAKE_C_STANDARD 17)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${CMAKE_BINARY_DIR}/bin)

add_compile_definitions(_GNU_SOURCE SONDE_VERSION="${PROJECT_VERSION}")
add_compile_options(-Wall -Wextra -Wshadow -Wformat=2 -Wvla -Wno-missing-field-initializers
                    "$<$<COMPILE_LANGUAGE:C>:-Wstrict-prototypes;-Wmissing-prototypes>")
if(SONDE_WERROR)
  add_compile_options(-Werror)
endif()

find_package(PkgConfig REQUIRED)
find_package(Threads REQUIRED)
pkg_check_modules(LIBRARIES REQUIRED IMPORTED_TARGET libelf libdw libzstd libdeflate zlib sqlite3 jansson)
pkg_check_modules(SERVER_LIBRARIES REQUIRED IMPORTED_TARGET libmicrohttpd gnutls libsodium)
find_library(IBERTY iberty REQUIRED)
find_library(ZYDIS Zydis REQUIRED)
# The library itself is loaded on demand.
find_path(PFM_INCLUDE perfmon/pfmlib.h REQUIRED)
# Few runs need it, and each shared library slows every start.
find_library(YAML NAMES libyaml.a yaml REQUIRED)

file(GLOB core_sources CONFIGURE_DEPENDS src/*/*.c)
list(FILTER core_sources EXCLUDE REGEX "/src/(cli/server_main\\.c|runtime/[^/]*)$")
# OTF2 is not linked but loaded on demand, by the name that has its major version.
pkg_check_modules(OTF2 otf2>=3)
list(FILTER OTF2_LINK_LIBRARIES INCLUDE REGEX "(otf2|open-trace-format2)\\.so$")
if(OTF2_FOUND AND OTF2_LINK_LIBRARIES)
  get_filename_component(otf2_library ${OTF2_LINK_LIBRARIES} REALPATH)
  string(REGEX REPLACE "(\\.so\\.[0-9]+)[.0-9]*$" "\\1" otf2_library ${otf2_library})
  file(GLOB otf2_sources src/export/otf2*.c)
  set_source_files_properties(${otf2_sources} PROPERTIES
    COMPILE_DEFINITIONS SONDE_OTF2_LIBRARY="${otf2_library}" INCLUDE_DIRECTORIES "${OTF2_INCLUDE_DIRS}")
else()
  list(FILTER core_sources EXCLUDE REGEX "/src/export/otf2_(events|definitions)\\.c$")
endif()
set(flame_script ${CMAKE_SOURCE_DIR}/web/src/exported_flame.js)
set_source_files_properties(src/export/flame_graph.c PROPERTIES OBJECT_DEPENDS ${flame_script}
  COMPILE_DEFINITIONS SONDE_FLAME_SCRIPT="${flame_script}")
add_library(sonde_core STATIC ${core_sources})
target_include_directories(sonde_core PUBLIC src PRIVATE ${SERVER_LIBRARIES_INCLUDE_DIRS} ${PFM_INCLUDE})
target_link_libraries(sonde_core PUBLIC PkgConfig::LIBRARIES ${IBERTY} ${ZYDIS} ${YAML} Threads::Threads m
                      ${CMAKE_DL_LIBS} rt)
if(SONDE_SANITIZE)
  set(sanitizers -fsanitize=address,undefined -fno-sanitize-recover=all)
  target_compile_options(sonde_core PUBLIC ${sanitizers})
  target_link_options(sonde_core PUBLIC ${sanitizers})
endif()

add_subdirectory(web)
if(web_bundles)
  add_dependencies(sonde_core web)
  set_source_files_properties(${web_bundles} PROPERTIES GENERATED ON)
  set_source_files_properties(src/view/assets.c PROPERTIES OBJECT_DEPENDS "${web_bundles}"
    COMPILE_DEFINITIONS SONDE_WEB_DIRECTORY="${CMAKE_BINARY_DIR}/web")
endif()

add_executable(sonde src/main.c)
target_link_libraries(sonde PRIVATE sonde_core)
install(TARGETS sonde)

# Links that stand in for Intel's commands, in a folder that only `sonde env` puts on PATH.
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS src/compat/compat.c)
file(STRINGS src/compat/compat.c compat_rows REGEX "^    {\"")
file(MAKE_DIRECTORY ${CMAKE_BINARY_DIR}/lib/sonde/compat)
foreach(row IN LISTS compat_rows)
  string(REGEX REPLACE "^[^\"]*\"([^\"]*)\".*" "\\1" name "${row}")
  file(CREATE_LINK ../../../bin/sonde ${CMAKE_BINARY_DIR}/lib/sonde/compat/${name} SYMBOLIC)
endforeach()
install(DIRECTORY ${CMAKE_BINARY_DIR}/lib/sonde/compat DESTINATION lib/sonde)

# A program of its own, so that only `sonde serve` pays for loading the TLS libraries.
add_executable(sonde-server src/cli/server_main.c)
target_link_libraries(sonde-server PRIVATE sonde_core PkgConfig::SERVER_LIBRARIES)
set_target_properties(sonde-server PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_BINARY_DIR}/lib/sonde)
add_dependencies(sonde sonde-server)
install(TARGETS sonde-server RUNTIME DESTINATION lib/sonde)

# These live inside the profiled program: they link the C library alone, and are never built with a
# sanitizer. They are always optimized, as some of their functions must end in a jump.
function(add_program_library name folder)
  file(GLOB sources CONFIGURE_DEPENDS ${folder}/*.c ${ARGN})
  set(exports ${CMAKE_SOURCE_DIR}/${folder}/exports.map)
  add_library(${name} SHARED ${sources})
  target_include_directories(${name} PRIVATE src include)
  target_compile_options(${name} PRIVATE -O2 -U_FORTIFY_SOURCE -fno-stack-protector)
  target_link_options(${name} PRIVATE LINKER:-z,now,-z,nodelete,-z,defs,--version-script=${exports})
  set_target_properties(${name} PROPERTIES
    LIBRARY_OUTPUT_DIRECTORY ${CMAKE_BINARY_DIR}/lib/sonde LINK_DEPENDS ${exports})
  add_dependencies(sonde ${name})
  install(TARGETS ${name} LIBRARY DESTINATION lib/sonde)
endfunction()

add_program_library(sonde-runtime src/runtime src/wire/*.c)
target_link_options(sonde-runtime PRIVATE LINKER:-z,initfirst)
target_link_libraries(sonde-runtime PRIVATE Threads::Threads ${CMAKE_DL_LIBS})
foreach(name itt heap waits openmp mpi calls io)
  add_program_library(sonde-${name} src/runtime/${name})
  target_compile_options(sonde-${name} PRIVATE -fno-plt)
  target_link_libraries(sonde-${name} PRIVATE sonde-runtime ${CMAKE_DL_LIBS})
  set_target_properties(sonde-${name} PROPERTIES BUILD_WITH_INSTALL_RPATH ON INSTALL_RPATH "$ORIGIN")
endforeach()
target_sources(sonde-io PRIVATE src/runtime/waits/next.c)
# A sanitizer follows frame pointers through the wrappers, and the symbols must share no page with code.
target_compile_options(sonde-heap PRIVATE -fno-omit-frame-pointer -fno-builtin)
target_link_options(sonde-heap PRIVATE LINKER:-z,separate-code)
target_compile_options(sonde-openmp PRIVATE -fvisibility=hidden)
target_compile_options(sonde-mpi PRIVATE -fvisibility=hidden)
target_link_libraries(sonde-mpi PRIVATE Threads::Threads)
# Its hooks run between any two instructions of the program, and save the general registers alone.
add_program_library(sonde-loops src/runtime/loops)
target_compile_options(sonde-loops PRIVATE -mgeneral-regs-only -ffreestanding)

include(cmake/install.cmake)

add_executable(raytrace EXCLUDE_FROM_ALL examples/raytrace.c)
set_target_properties(raytrace PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_BINARY_DIR}/examples)
target_link_libraries(raytrace PRIVATE m)

# Only this example needs a C++ compiler.
include(CheckLanguage)
check_language(CXX)
if(CMAKE_CXX_COMPILER)
  enable_language(CXX)
  add_executable(event_loop EXCLUDE_FROM_ALL examples/event_loop.cpp)
  set_target_properties(event_loop PROPERTIES
    CXX_STANDARD 17 RUNTIME_OUTPUT_DIRECTORY ${CMAKE_BINARY_DIR}/examples)
  target_include_directories(event_loop PRIVATE include)
endif()

if(SONDE_TESTS)
  pkg_check_modules(CMOCKA REQUIRED IMPORTED_TARGET cmocka)
  enable_testing()
  file(GLOB unit_tests CONFIGURE_DEPENDS tests/unit/test_*.c)
  foreach(source ${unit_tests})
    get_filename_component(name ${source} NAME_WE)
    add_executable(${name} ${source})
    set_target_properties(${name} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_BINARY_DIR}/unit)
    target_link_libraries(${name} PRIVATE sonde_core PkgConfig::SERVER_LIBRARIES PkgConfig::CMOCKA)
    add_test(NAME ${name} COMMAND ${name})
  endforeach()
  file(GLOB tools CONFIGURE_DEPENDS tests/tools/*.c)
  foreach(source ${tools})
    get_filename_component(name ${source} NAME_WE)
    add_executable(${name} ${source})
    set_target_properties(${name} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_BINARY_DIR}/tools)
    target_link_libraries(${name} PRIVATE sonde_core)
  endforeach()
endif()
