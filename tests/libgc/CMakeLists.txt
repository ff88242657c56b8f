# A conservative collector reads what the sanitizers forbid, and the VMs are not built with them.
if(BRIGADE_SANITIZE)
  return()
endif()

# Each suite is linked with the system's libgc and runs on both, so what it expects is libgc's.
foreach(suite objects weak threads)
  brigade_add_suite(${suite} PkgConfig::BOEHM)
  target_sources(test_libgc_${suite} PRIVATE client.c)
  add_test(NAME libgc/${suite}-on-brigade COMMAND brigade_command run $<TARGET_FILE:test_libgc_${suite}>)
  set_tests_properties(libgc/${suite}-on-brigade PROPERTIES TIMEOUT 300 ENVIRONMENT EXPECT_BRIGADE=1)
endforeach()

brigade_add_script(command)
brigade_add_script(vms)
