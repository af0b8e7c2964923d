find_package(GTest REQUIRED)
find_package(rapidcheck REQUIRED)

file(GLOB unit_sources CONFIGURE_DEPENDS unit/*.cpp)
add_executable(unit_tests ${unit_sources})
target_link_libraries(unit_tests PRIVATE jobcard_collector jobcard_segments jobcard_views GTest::gmock_main rapidcheck)
target_compile_definitions(unit_tests PRIVATE SOURCE_FOLDER="${PROJECT_SOURCE_DIR}")
# Unoptimised tests build in half the time; only the week-long job needs the speed.
list(FILTER unit_sources EXCLUDE REGEX recorder_test)
set_source_files_properties(${unit_sources} PROPERTIES COMPILE_OPTIONS -O0)

add_subdirectory(programs)

add_subdirectory(annotated)

if(JOBCARD_FUZZ)
  add_executable(fuzz_reader fuzz/fuzz_reader.cpp)
  target_link_options(fuzz_reader PRIVATE -fsanitize=fuzzer)
else()
  add_library(fuzz_reader OBJECT fuzz/fuzz_reader.cpp)
endif()
target_link_libraries(fuzz_reader PRIVATE jobcard_views)

foreach(name invent_recordings invent_faulty_job)
  add_executable(${name} ${PROJECT_SOURCE_DIR}/bench/${name}.cpp)
  target_include_directories(${name} PRIVATE unit)
  target_link_libraries(${name} PRIVATE jobcard_recording)
endforeach()
