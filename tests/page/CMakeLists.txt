add_executable(page_sample sample.c)
target_link_libraries(page_sample PRIVATE brigade_page)
brigade_embed(page_sample sample_scripts sample.js)

if(NOT BRIGADE_SANITIZE)
  add_test(NAME page/drawing COMMAND node ${CMAKE_CURRENT_SOURCE_DIR}/drawing.js $<TARGET_FILE:page_sample>)
  set_tests_properties(page/drawing PROPERTIES TIMEOUT 300)
endif()
