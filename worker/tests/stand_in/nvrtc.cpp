// NVRTC: builds the worker's source and macros for the CPU, together with grid.cpp.
//
// Each different program gets a folder under STAND_IN_PROGRAMS. The real NVRTC compiles it first,
// with the worker's options, and leaves its PTX and its log there for the tests to read.

#include <dlfcn.h>
#include <fcntl.h>
#include <nvrtc.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cstring>
#include <string>
#include <vector>

#include "stand_in.h"

struct _nvrtcProgram {
    std::string source, library, log;
};

namespace {

void save(const std::string &path, const char *text) {
    FILE *file = fopen(path.c_str(), "w");
    REQUIRE(file && fputs(text, file) >= 0 && fclose(file) == 0);
}

nvrtcResult compile_for_gpu(nvrtcProgram request, std::vector<const char *> options, const std::string &folder) {
    void *library = dlopen(getenv("STAND_IN_REAL_NVRTC"), RTLD_NOW | RTLD_DEEPBIND);
    REQUIRE(library);
#define REAL(call) ((decltype(&call))dlsym(library, #call))
    nvrtcProgram program;
    size_t bytes;
    options.push_back("--ptxas-options=--verbose");
    REAL(nvrtcCreateProgram)(&program, request->source.c_str(), nullptr, 0, nullptr, nullptr);
    const nvrtcResult result = REAL(nvrtcCompileProgram)(program, options.size(), options.data());
    REAL(nvrtcGetProgramLogSize)(program, &bytes);
    request->log.resize(bytes);
    REAL(nvrtcGetProgramLog)(program, request->log.data());
    if (result != NVRTC_SUCCESS) return result;
    REAL(nvrtcGetPTXSize)(program, &bytes);
    std::string ptx(bytes, 0);
    REAL(nvrtcGetPTX)(program, ptx.data());
    save(folder + "/log", request->log.c_str());
    save(folder + "/ptx", ptx.c_str());
    return result;
}

// The worker's macros go ahead of its source, where they cannot touch the system's headers.
void compile_for_cpu(nvrtcProgram program, const std::vector<const char *> &options, const std::string &folder) {
    std::string source;
    for (std::string option : options) {
        if (option.rfind("-D", 0) == 0) source += "#define " + option.replace(option.find('='), 1, " ").substr(2) + "\n";
    }
    save(folder + "/kernel.cu", (source + program->source).c_str());
    REQUIRE(setenv("STAND_IN_FOLDER", folder.c_str(), true) == 0);
    REQUIRE(system("cd \"$STAND_IN_FOLDER\" && c++ -std=c++17 -O2 -ffp-contract=off -fno-strict-aliasing "
                   "-fcf-protection=none -shared -fPIC -I. \"$STAND_IN_GRID\" -o kernel.so") == 0);
}

}  // namespace

nvrtcResult nvrtcVersion(int *major, int *minor) {
    *major = CUDA_VERSION / 1000;
    *minor = CUDA_VERSION % 1000 / 10;
    return NVRTC_SUCCESS;
}

nvrtcResult nvrtcCreateProgram(nvrtcProgram *program, const char *source, const char *, int,
                               const char *const *, const char *const *) {
    *program = new _nvrtcProgram{source, {}, {}};
    return NVRTC_SUCCESS;
}

nvrtcResult nvrtcCompileProgram(nvrtcProgram program, int count, const char *const *words) {
    const std::vector<const char *> options(words, words + count);
    std::string key = program->source;
    for (const char *option : options) key += option;
    const std::string folder = getenv("STAND_IN_PROGRAMS") + ("/" + std::to_string(std::hash<std::string>()(key)));
    program->library = folder + "/kernel.so";
    mkdir(folder.c_str(), 0777);
    const int lock = open(folder.c_str(), O_RDONLY | O_CLOEXEC);
    REQUIRE(flock(lock, LOCK_EX) == 0);
    nvrtcResult result = NVRTC_SUCCESS;
    if (access(program->library.c_str(), F_OK) != 0) {
        result = compile_for_gpu(program, options, folder);
        if (result == NVRTC_SUCCESS) compile_for_cpu(program, options, folder);
    }
    close(lock);
    return result;
}

nvrtcResult nvrtcGetProgramLogSize(nvrtcProgram program, size_t *bytes) {
    *bytes = program->log.size() + 1;
    return NVRTC_SUCCESS;
}

nvrtcResult nvrtcGetProgramLog(nvrtcProgram program, char *log) {
    strcpy(log, program->log.c_str());
    return NVRTC_SUCCESS;
}

nvrtcResult nvrtcGetCUBINSize(nvrtcProgram program, size_t *bytes) {
    *bytes = program->library.size() + 1;
    return NVRTC_SUCCESS;
}

nvrtcResult nvrtcGetCUBIN(nvrtcProgram program, char *code) {
    strcpy(code, program->library.c_str());
    return NVRTC_SUCCESS;
}

nvrtcResult nvrtcDestroyProgram(nvrtcProgram *program) {
    delete *program;
    return NVRTC_SUCCESS;
}
