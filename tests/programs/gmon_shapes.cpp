// For gmon.out: overloads, templates, virtual calls, a lambda, recursion and a cycle.
#include <algorithm>
#include <cstdio>
#include <map>
#include <memory>
#include <string>
#include <vector>

namespace geometry {
struct Shape {
    virtual ~Shape() = default;
    virtual double area(int depth) const = 0;
};

struct Square : Shape {
    double area(int depth) const override {
        return depth ? area(depth - 1) + area(depth - 1) : 1;
    }
};

double measure(const Shape &shape, int depth);

struct Frame : Shape {
    double area(int depth) const override {
        return depth ? measure(*this, depth - 1) : Square().area(12);
    }
};

double measure(const Shape &shape, int depth) {
    return shape.area(depth) + 1;
}

double measure(double side) {
    return side * side;
}
} // namespace geometry

int main() {
    std::unique_ptr<geometry::Shape> frame = std::make_unique<geometry::Frame>();
    std::vector<double> areas;
    std::map<std::string, int> names;
    for (int i = 0; i < 20000; i++) {
        areas.push_back(i % 500 ? geometry::measure(i * 7919 % 1009) : measure(*frame, 4));
        names[std::to_string(i % 100)]++;
    }
    std::sort(areas.begin(), areas.end(), [](double a, double b) { return a > b; });
    std::printf("%g %zu\n", areas[0], names.size());
}
