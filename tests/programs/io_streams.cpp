// Writes and reads a file with C++ streams.
#include <fstream>
#include <iostream>
#include <string>

__attribute__((noinline)) static void save() {
    std::ofstream out("lines");
    for (int i = 0; i < 20000; i++)
        out << i << ' ' << 0.5 * i << '\n';
    out << std::string(100000, 'x') << std::endl;
}

__attribute__((noinline)) static int load() {
    std::ifstream in("lines");
    int count = 0;
    for (std::string line; std::getline(in, line);)
        count++;
    return count;
}

int main() {
    save();
    std::cout << "truth lines " << load() << '\n';
}
