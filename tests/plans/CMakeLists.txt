add_library(brigade_test_vm STATIC vm.c)
target_link_libraries(brigade_test_vm PUBLIC brigade_test_support brigade_static)

foreach(suite collections concurrent exhaustion extension objects options porting process references
    roots scale shapes sizing statistics tangles threads verifier workers)
  brigade_add_suite(${suite} brigade_test_vm)
endforeach()
brigade_add_suite(shadow brigade_test_vm brigade_shadow)
# It has one thread, and ThreadSanitizer would call its sysconf before being ready for that.
if(NOT BRIGADE_SANITIZE MATCHES thread)
  brigade_add_suite(pages brigade_test_vm)
  target_link_options(test_plans_pages PRIVATE LINKER:--wrap=sysconf)
endif()
target_link_options(test_plans_process PRIVATE LINKER:--wrap=mmap,--wrap=open,--wrap=pthread_create)
brigade_add_suite(system brigade_test_vm)
add_dependencies(test_plans_system brigade)
target_compile_definitions(test_plans_system PRIVATE SHARED_LIBRARY="$<TARGET_FILE:brigade>")
target_link_options(test_plans_sizing PRIVATE LINKER:--wrap=madvise,--wrap=mmap,--wrap=munmap)
brigade_add_suite(conservative brigade_test_vm)
