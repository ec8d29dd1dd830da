find_package(doctest 2.4 REQUIRED)

file(GLOB support CONFIGURE_DEPENDS support/*.cpp)
file(GLOB suites CONFIGURE_DEPENDS unit/*_test.cpp server/*_test.cpp)
string(REPLACE , _ sanitizers "${LOCKTEST_SANITIZE}")
add_executable(locktest_tests ${support} ${suites} stacks/stacks_test.cpp)
target_include_directories(locktest_tests PRIVATE .)
target_link_libraries(locktest_tests PRIVATE locktest_cli BOOST doctest::doctest nlohmann_json::nlohmann_json)
target_compile_options(locktest_tests PRIVATE -O0) # they wait for servers, so only the time to build counts
target_compile_definitions(locktest_tests PRIVATE LOCKTEST_BINARY="$<TARGET_FILE:locktest>"
  LOCKTEST_SOURCE_DIR="${PROJECT_SOURCE_DIR}" LOCKTEST_SANITIZED=$<BOOL:${sanitizers}>)

# The real application of the tests. It shares no code with locktest.
add_executable(shop application/shop.cpp)
target_link_libraries(shop PRIVATE BOOST MYSQL Threads::Threads)
target_compile_options(shop PRIVATE -O0 -fno-sanitize=all)
target_compile_definitions(locktest_tests PRIVATE LOCKTEST_SHOP="$<TARGET_FILE:shop>")
add_dependencies(locktest_tests locktest shop)

# Each file is one CTest test, with a server of its own if it needs one.
foreach(suite IN LISTS suites)
  cmake_path(GET suite STEM file)
  string(REGEX REPLACE "_test$" "" name "${file}")
  add_test(NAME ${name} COMMAND locktest_tests "--source-file=*/${file}.cpp")
  set_tests_properties(${name} PROPERTIES TIMEOUT 900 FAIL_REGULAR_EXPRESSION "test cases: +0 ")
endforeach()
set_tests_properties(docs verdicts PROPERTIES COST 100) # the longest start first
