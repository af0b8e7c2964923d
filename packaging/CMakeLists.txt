install(FILES completion.bash DESTINATION share/bash-completion/completions RENAME jobcard)
install(FILES ../README.md ../CHANGELOG.md ../LICENSE DESTINATION share/doc/jobcard)
install(DIRECTORY ../docs DESTINATION share/doc/jobcard)

foreach(module jobcard jobcard-compat)
  string(COMPARE EQUAL ${module} jobcard-compat offers_stand_ins)
  configure_file(modulefile.in ${PROJECT_BINARY_DIR}/share/modulefiles/${module} @ONLY)
  install(FILES ${PROJECT_BINARY_DIR}/share/modulefiles/${module} DESTINATION share/modulefiles)
endforeach()

# Writing the man page runs the program.
if(NOT CMAKE_CROSSCOMPILING)
  add_custom_command(OUTPUT jobcard.1 DEPENDS jobcard jobcard.1.in write-manual.cmake
    COMMAND ${CMAKE_COMMAND} -Dprogram=$<TARGET_FILE:jobcard> -Dversion=${PROJECT_VERSION} -Dpage=jobcard.1
            -P ${CMAKE_CURRENT_SOURCE_DIR}/write-manual.cmake VERBATIM)
  add_custom_target(manual ALL DEPENDS jobcard.1)
  install(FILES ${CMAKE_CURRENT_BINARY_DIR}/jobcard.1 DESTINATION share/man/man1)
endif()
