# Bundles the page, which src/view/assets.c embeds. Without npm's packages, Sonde has no browser UI.
file(GLOB esbuild CONFIGURE_DEPENDS node_modules/.bin/esbuild)
if(NOT esbuild)
  return()
endif()

file(GLOB_RECURSE sources CONFIGURE_DEPENDS src/*)
set(bundles index.html icon.svg app.js app.css report.js report.css)
list(TRANSFORM bundles PREPEND ${CMAKE_CURRENT_BINARY_DIR}/)
add_custom_command(
  OUTPUT ${bundles}
  COMMAND ${esbuild} app=src/main.tsx report=src/report.tsx --bundle --minify --target=es2022
          --log-level=warning --outdir=${CMAKE_CURRENT_BINARY_DIR}
  COMMAND ${CMAKE_COMMAND} -E copy src/index.html src/icon.svg ${CMAKE_CURRENT_BINARY_DIR}
  WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR}
  DEPENDS ${sources} package-lock.json
  COMMENT "Bundling the web page")
add_custom_target(web DEPENDS ${bundles})
set(web_bundles ${bundles} PARENT_SCOPE)
