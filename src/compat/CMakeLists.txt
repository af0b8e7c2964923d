# EAR's files, which the Slurm plugin writes too.
add_library(jobcard_compat STATIC ear_csv.cpp ear_files.cpp)
target_link_libraries(jobcard_compat PUBLIC jobcard_inquiry PRIVATE jobcard_views)

add_library(jobcard_stand_in STATIC stand_in.cpp)
target_compile_definitions(jobcard_stand_in PUBLIC JOBCARD_VERSION="${PROJECT_VERSION}")
target_link_libraries(jobcard_stand_in PUBLIC jobcard_cli)

# A stand-in is a link to one of two programs. Those that start once per rank must not load Cairo.
function(add_stand_ins program)
  cmake_parse_arguments(PARSE_ARGV 1 "" "" "" "SOURCES;LIBRARIES;NAMES")
  add_inner_program(${program} ${_SOURCES})
  target_link_libraries(${program} PRIVATE jobcard_stand_in ${_LIBRARIES})
  set(folder ${PROJECT_BINARY_DIR}/libexec/jobcard/compat)
  file(MAKE_DIRECTORY ${folder})
  foreach(name IN LISTS _NAMES)
    file(CREATE_LINK ../${program} ${folder}/${name} SYMBOLIC)
    install(FILES ${folder}/${name} DESTINATION libexec/jobcard/compat)
  endforeach()
endfunction()

add_stand_ins(jobcard-compat
  SOURCES main.cpp eacct.cpp erun.cpp omnistat.cpp seff.cpp slurm.cpp zerosum.cpp zerosum_summary.cpp
  LIBRARIES jobcard_compat
  NAMES eacct erun omni_util.py omnistat-annotate omnistat-usermode seff slurm zerosum zerosum-mpi)
add_stand_ins(jobcard-compat-draw
  SOURCES drawing_main.cpp ear_job_analytics.cpp omnistat_query.cpp
  LIBRARIES jobcard_paint
  NAMES ear-job-analytics ear-job-visualizer omnistat-query query.py)
