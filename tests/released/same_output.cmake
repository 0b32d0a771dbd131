# cmake -DPROGRAM=... [-DARGUMENT=...] -DEXPECTED=FILE -P same_output.cmake
# Fails unless the program succeeds and prints exactly that file.
cmake_path(GET EXPECTED STEM stem)
set(printed ${stem}${ARGUMENT}.printed.txt)
execute_process(COMMAND ${PROGRAM} ${ARGUMENT} OUTPUT_FILE ${printed} COMMAND_ERROR_IS_FATAL ANY)
execute_process(COMMAND diff ${EXPECTED} ${printed} COMMAND_ERROR_IS_FATAL ANY)
