cmake_minimum_required(VERSION 3.22)
project(locktest VERSION 2.0.0 DESCRIPTION "Concurrency load tester for MySQL locking strategies" LANGUAGES CXX)

option(LOCKTEST_TESTS "Build the tests" ON)
option(LOCKTEST_WERROR "Treat warnings as errors" OFF)
set(LOCKTEST_SANITIZE "" CACHE STRING "Sanitizers, such as address,undefined or thread")

if(NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
endif()
# Each folder as one file builds in a third of the time, since the libraries' headers are read once.
option(CMAKE_UNITY_BUILD "Compile each folder as one file" ON)
set(CMAKE_UNITY_BUILD_BATCH_SIZE 0)
set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_INSTALL_RPATH_USE_LINK_PATH ON)

# Designated initialisers leave the other members to their defaults on purpose.
add_compile_options(-Wall -Wextra -Wpedantic -Wconversion -Wno-missing-field-initializers)
if(CMAKE_CXX_COMPILER_ID STREQUAL GNU)
  # GCC's optimiser reports these inside std::string and std::optional. The sanitizers cover the real cases.
  add_compile_options(-Wno-restrict -Wno-array-bounds -Wno-maybe-uninitialized)
  if(CMAKE_CXX_COMPILER_VERSION VERSION_GREATER_EQUAL 13)
    add_compile_options(-Wno-dangling-reference) # set off by any temporary argument
  endif()
endif()
if(LOCKTEST_WERROR)
  add_compile_options(-Werror)
endif()
if(LOCKTEST_SANITIZE)
  add_compile_options(-fsanitize=${LOCKTEST_SANITIZE} -fno-sanitize-recover=all -fno-omit-frame-pointer)
  add_link_options(-fsanitize=${LOCKTEST_SANITIZE})
  add_compile_definitions(BOOST_ASIO_DISABLE_FENCED_BLOCK) # TSan cannot follow fences, and our jobs take locks anyway
endif()

find_package(Threads REQUIRED)
find_package(CLI11 2.1 REQUIRED)
find_package(fmt 8 REQUIRED)
find_package(nlohmann_json 3.10 REQUIRED)

# These have no CMake package that every distribution ships under one name.
function(import_library target header)
  cmake_parse_arguments(ARG "" "" "NAMES;SUFFIXES" ${ARGN})
  add_library(${target} INTERFACE IMPORTED)
  find_path(${target}_INCLUDE_DIR ${header} PATH_SUFFIXES ${ARG_SUFFIXES} REQUIRED)
  target_include_directories(${target} INTERFACE "${${target}_INCLUDE_DIR}")
  if(ARG_NAMES)
    find_library(${target}_LIBRARY NAMES ${ARG_NAMES} PATH_SUFFIXES ${ARG_SUFFIXES} REQUIRED)
    target_link_libraries(${target} INTERFACE "${${target}_LIBRARY}")
  endif()
endfunction()
import_library(BOOST boost/asio.hpp)
import_library(YAML_CPP yaml-cpp/yaml.h NAMES yaml-cpp)
import_library(PCRE2 pcre2.h NAMES pcre2-8)
import_library(CURL curl/curl.h NAMES curl)
import_library(HIREDIS hiredis/hiredis.h NAMES hiredis)
import_library(MYSQL mysql.h NAMES mysqlclient mariadb SUFFIXES mysql mariadb)

add_subdirectory(src)
if(LOCKTEST_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()

# The benchmark's floor: the same statements from a bare loop.
add_executable(floor EXCLUDE_FROM_ALL scripts/peers/floor.cpp)
target_link_libraries(floor PRIVATE MYSQL Threads::Threads)

include(GNUInstallDirs)
install(TARGETS locktest)
install(FILES "${PROJECT_BINARY_DIR}/completion.bash" DESTINATION ${CMAKE_INSTALL_DATADIR}/bash-completion/completions RENAME locktest)
install(FILES "${PROJECT_BINARY_DIR}/completion.zsh" DESTINATION ${CMAKE_INSTALL_DATADIR}/zsh/vendor-completions RENAME _locktest)
install(FILES README.md CHANGELOG.md TYPE DOC)
install(DIRECTORY docs TYPE DOC)

set(CPACK_GENERATOR TGZ DEB)
set(CPACK_STRIP_FILES ON)
set(CPACK_PACKAGE_CONTACT "locktest maintainers")
set(CPACK_PACKAGE_DESCRIPTION "Races users against a real MySQL and says whether the data stayed right.")
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION database)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
# The servers for throw-away runs, in the packages that start no system service.
set(CPACK_DEBIAN_PACKAGE_DEPENDS "mysql-server-core-8.0 | mysql-server-core | mariadb-server-core, mysql-server-core-8.0 | mysql-server-core | mariadb-client-core")
set(CPACK_DEBIAN_PACKAGE_RECOMMENDS "redis-tools | valkey-tools")
include(CPack)
