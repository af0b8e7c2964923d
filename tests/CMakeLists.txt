find_package(GTest REQUIRED)
find_package(rapidcheck REQUIRED)

file(GLOB unit_sources CONFIGURE_DEPENDS unit/*.cpp)
add_executable(unit_tests ${unit_sources})
target_link_libraries(unit_tests PRIVATE jobcard_collector jobcard_segments jobcard_views GTest::gmock_main rapidcheck)
# RapidCheck still uses std::aligned_storage.
target_compile_options(unit_tests PRIVATE -Wno-deprecated-declarations)
target_compile_definitions(unit_tests PRIVATE SOURCE_FOLDER="${PROJECT_SOURCE_DIR}")
# Unoptimised tests build in half the time; only the week-long job needs the speed.
list(FILTER unit_sources EXCLUDE REGEX recorder_test)
set_source_files_properties(${unit_sources} PROPERTIES COMPILE_OPTIONS -O0)

add_subdirectory(programs)

add_subdirectory(annotated)

foreach(name fuzz_reader fuzz_parsers)
  if(JOBCARD_FUZZ)
    add_executable(${name} fuzz/${name}.cpp)
    target_link_options(${name} PRIVATE -fsanitize=fuzzer)
  else()
    add_library(${name} OBJECT fuzz/${name}.cpp)
  endif()
  target_link_libraries(${name} PRIVATE jobcard_views)
endforeach()
target_link_libraries(fuzz_parsers PRIVATE jobcard_sources jobcard_segments)
if(JOBCARD_FUZZ)
  # The library hides these.
  set(config_sources config.cpp config_words.cpp name_filter.cpp)
  list(TRANSFORM config_sources PREPEND ${PROJECT_SOURCE_DIR}/src/annotate/)
  target_sources(fuzz_parsers PRIVATE ${config_sources})
endif()

foreach(name invent_recordings invent_faulty_job)
  add_executable(${name} ${PROJECT_SOURCE_DIR}/bench/${name}.cpp)
  target_include_directories(${name} PRIVATE unit)
  target_link_libraries(${name} PRIVATE jobcard_recording)
endforeach()
