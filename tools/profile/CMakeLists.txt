pkg_check_modules(LIBDW REQUIRED IMPORTED_TARGET GLOBAL libdw)

add_library(brigade_profile STATIC model.c reader.c symbols.c text.c)
target_link_libraries(brigade_profile PUBLIC brigade_page PRIVATE PkgConfig::LIBDW)
brigade_embed(brigade_profile profile_scripts page.js)

target_sources(brigade_command PRIVATE command.c)
target_link_libraries(brigade_command PRIVATE brigade_profile)
