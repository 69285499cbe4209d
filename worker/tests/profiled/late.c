/* Opens a library that holds an MPI program, as Python does: late, and with its symbols hidden. */
#include <dlfcn.h>

int main(int count, char **words) {
    int (*run)(int, char **) = (int (*)(int, char **))dlsym(dlopen(words[1], RTLD_NOW | RTLD_LOCAL), "main");
    return run(count, words);
}
