// Code with deeply inlined calls, whose every address is looked up. It is never run.
#include <algorithm>
#include <vector>

int main(int argc, char **argv) {
    std::vector<char *> words(argv, argv + argc);
    words.push_back(argv[0]);
    std::sort(words.begin(), words.end(), [](const char *a, const char *b) { return *a < *b; });
    return *words.front();
}
