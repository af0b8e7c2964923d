pkg_check_modules(libpq REQUIRED IMPORTED_TARGET libpq>=13)
file(GLOB sources CONFIGURE_DEPENDS *.cpp)
list(FILTER sources EXCLUDE REGEX "/commands\\.cpp$")
add_library(jobcard_database STATIC ${sources})
target_link_libraries(jobcard_database PUBLIC jobcard_inquiry jobcard_views jobcard_wrapper
                                       PRIVATE PkgConfig::libpq)

add_inner_program(jobcard-database commands.cpp)
target_link_libraries(jobcard-database PRIVATE jobcard_main jobcard_database)
add_dependencies(jobcard jobcard-database)

install(FILES ${PROJECT_SOURCE_DIR}/packaging/jobcard-load.service ${PROJECT_SOURCE_DIR}/packaging/jobcard-load.timer
        DESTINATION share/jobcard/systemd)
