# brigade_embed(TARGET SYMBOL FILE...) compiles text files into TARGET, as the array SYMBOL of
# struct page_file. Each is named by its path from the project's root.
function(brigade_embed target symbol)
  set(code "#include \"tools/page/page.h\"\n")
  set(rows "") # a function starts with its caller's variables
  set(paths "")
  foreach(file ${ARGN})
    get_filename_component(path ${file} ABSOLUTE)
    file(RELATIVE_PATH name ${PROJECT_SOURCE_DIR} ${path})
    string(MAKE_C_IDENTIFIER ${symbol}_${file} label)
    string(APPEND code "PAGE_INCLUDE(${label}, \"${path}\");\n")
    string(APPEND rows "{\"${name}\", ${label}}, ")
    list(APPEND paths ${path})
  endforeach()
  set(source ${CMAKE_CURRENT_BINARY_DIR}/${symbol}.c)
  file(CONFIGURE OUTPUT ${source} @ONLY
    CONTENT "${code}const struct page_file ${symbol}[] = {${rows}{0}};\n")
  target_sources(${target} PRIVATE ${source})
  set_source_files_properties(${source} TARGET_DIRECTORY ${target} PROPERTIES OBJECT_DEPENDS "${paths}")
endfunction()

add_library(brigade_page STATIC page.c)
target_link_libraries(brigade_page PUBLIC brigade_common)
brigade_embed(brigade_page page_styles style.css)
brigade_embed(brigade_page page_scripts axis.js boxes.js canvas.js chart.js dom.js format.js)
