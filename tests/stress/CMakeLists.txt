brigade_add_script(command)

add_test(NAME stress/soak COMMAND brigade_command stress --seconds 10 --seed 8)
set_tests_properties(stress/soak PROPERTIES TIMEOUT 300)
