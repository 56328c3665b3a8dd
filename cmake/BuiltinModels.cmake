# Puts models/speech.safetensors into the program. A list of its bytes would take long to compile.

set(model ${PROJECT_SOURCE_DIR}/models/speech.safetensors)
file(CONFIGURE OUTPUT builtin_models.cpp @ONLY CONTENT [[
#include "weights/builtin.h"
asm(R"(.pushsection .rodata
tutti_speech_start: .incbin "@model@"
tutti_speech_end:
.popsection)");
extern "C" __attribute__((visibility("hidden"))) const char tutti_speech_start[], tutti_speech_end[];
std::string_view tutti::weights::speech_model_bytes() { return {tutti_speech_start, tutti_speech_end}; }
]])
set_source_files_properties(${PROJECT_BINARY_DIR}/builtin_models.cpp PROPERTIES OBJECT_DEPENDS ${model})
target_sources(tutti_weights PRIVATE ${PROJECT_BINARY_DIR}/builtin_models.cpp)
