# Its streams changed in 0.19.
pkg_check_modules(httplib IMPORTED_TARGET cpp-httplib>=0.11.4 cpp-httplib<0.19)
if(NOT httplib_FOUND)
  message(WARNING "'jobcard serve' is not built: it needs cpp-httplib 0.11.4 to 0.18.")
  return()
endif()
file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_inner_program(jobcard-serve ${sources})
target_link_libraries(jobcard-serve PRIVATE jobcard_main PkgConfig::httplib)
# cpp-httplib loads the shared C++ library, and one process must not have two.
set_target_properties(jobcard-serve PROPERTIES LINK_OPTIONS "-Wl,--gc-sections;-Wl,--as-needed")

install(FILES ${PROJECT_SOURCE_DIR}/packaging/jobcard-serve.service DESTINATION share/jobcard/systemd)
install(DIRECTORY ${PROJECT_SOURCE_DIR}/packaging/grafana DESTINATION share/jobcard)
