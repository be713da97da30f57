# Joins the report's markup, styles and script into one page, and compiles that into the library.
# Included, this file adds the rule; the rule runs it again as a script, so it needs only CMake.
if(NOT CMAKE_SCRIPT_MODE_FILE)
  set(web_folder ${PROJECT_SOURCE_DIR}/src/report/web)
  set(page_source ${PROJECT_BINARY_DIR}/generated/page_text.c)
  file(GLOB web_files CONFIGURE_DEPENDS ${web_folder}/*)
  add_custom_command(OUTPUT ${page_source}
    COMMAND ${CMAKE_COMMAND} -DFOLDER=${web_folder} -DOUTPUT=${page_source}
      -P ${CMAKE_CURRENT_LIST_FILE}
    DEPENDS ${web_files} ${CMAKE_CURRENT_LIST_FILE}
    COMMENT "Embedding the report page" VERBATIM)
  target_sources(keytrim PRIVATE ${page_source})
  return()
endif()

# The modules become one, so their top-level names must differ. Only main.js acts as it loads.
file(GLOB modules ${FOLDER}/*.js)
list(REMOVE_ITEM modules ${FOLDER}/main.js)
foreach(module IN LISTS modules ITEMS ${FOLDER}/main.js)
  file(READ ${module} text)
  string(APPEND script "\n${text}")
endforeach()
string(REGEX REPLACE "\nimport [^;]*;" "" script "${script}")
string(REPLACE "\nexport " "\n" script "${script}")

file(READ ${FOLDER}/page.html page)
foreach(sheet shared.css page.css)
  file(READ ${FOLDER}/${sheet} styles)
  string(REPLACE "<link rel=\"stylesheet\" href=\"${sheet}\" />" "<style>\n${styles}</style>"
    page "${page}")
endforeach()
string(REPLACE "<script type=\"module\" src=\"main.js\">" "<script type=\"module\">${script}"
  page "${page}")
string(REPLACE "\r" "" page "${page}")

# An array, because C promises string literals of no more than 4,095 bytes.
function(append_array name text)
  string(HEX "${text}" hex)
  string(REGEX REPLACE "(................................)" "\\1\n" hex "${hex}")
  string(REGEX REPLACE "([0-9a-f][0-9a-f])" "0x\\1," bytes "${hex}")
  set(source "${source}const unsigned char ${name}[] = {\n${bytes}0};\n" PARENT_SCOPE)
endfunction()

set(opening "<script id=\"report\" type=\"application/json\">")
string(FIND "${page}" "${opening}" at)
if(at EQUAL -1)
  message(FATAL_ERROR "page.html has no ${opening}")
endif()
string(LENGTH "${opening}" length)
math(EXPR at "${at} + ${length}")
string(SUBSTRING "${page}" 0 ${at} head)
string(SUBSTRING "${page}" ${at} -1 tail)

set(source "/* Generated from src/report/web by cmake/embed.cmake. */\n#include \"report/page.h\"\n")
append_array(kt_page_head "${head}")
append_array(kt_page_tail "${tail}")
file(WRITE ${OUTPUT} "${source}")
