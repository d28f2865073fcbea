# Starts servers and talks to them, for the tests and the benchmarks.
file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_library(pith_harness STATIC ${sources})
target_include_directories(pith_harness PUBLIC ..)
target_link_libraries(pith_harness PUBLIC pith_base)
