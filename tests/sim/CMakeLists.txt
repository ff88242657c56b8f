# The simulator has one real thread, and switches stacks behind a sanitizer's back.
if(NOT BRIGADE_SANITIZE)
  include(planted.cmake)
endif()
brigade_add_script(planted)
brigade_add_script(command)
