// A million inferences, each with symbols of its own, and some in one scope. Prints the peak
// resident size in kilobytes after the first fiftieth of them, and after all.
#include <sys/resource.h>

#include <dimly/dimly.hpp>
#include <iostream>

namespace {

using namespace dimly;

constexpr int kInferences = 1'000'000;

long peak_kilobytes() {
  rusage usage{};
  getrusage(RUSAGE_SELF, &usage);
  return usage.ru_maxrss;
}

Type floats(std::vector<Dim> dims) { return Type::tensor(ScalarType::Float, std::move(dims)); }

bool infers_graph(const Registry& registry, const Dim& size) {
  const Graph graph{.inputs = {{"x", floats({size})}},
                    .nodes = {{{"onnx.NonZero"}, {"x"}, {"y"}}, {{"onnx.Relu"}, {"x"}, {"z"}}}};
  return infer_graph(registry, graph)->find("z")->dims[0] == size;
}

}  // namespace

int main() try {
  const Registry registry;
  const Op concat = *registry.op("onnx.Concat(axis=0)");
  Inference reused;
  Scope scope;
  if (scope.require(*Expression::parse("k <= 4"))) return 1;
  for (int turn = 0; turn < kInferences; ++turn) {
    const Dim rows = Dim::symbol("rows" + std::to_string(turn));
    const Dim columns = Dim::symbol("columns" + std::to_string(turn));
    // Some turns are rejected, some learn a fact, and some start from nothing.
    const bool fits = turn % 7 != 0;
    const Type inputs[] = {floats({rows, fits ? columns : 1}),
                           floats({turn, fits && turn % 5 != 0 ? columns : 2})};
    if (turn % 100 == 0) {
      reused = registry.op("onnx.Concat(axis=0)")->infer(inputs);
      if (!infers_graph(registry, rows)) return 1;
    } else {
      concat.infer(inputs, reused);
    }
    if (reused.ok() != fits) return 1;
    if (fits && reused.outputs()[0].dims[0].to_string().find("rows") == std::string::npos) return 1;
    if (turn % 10 == 0) {
      // The scope learns nothing from these, and rejects some of them.
      const Dim k = Dim::symbol("k");
      const Type joined[] = {floats({rows, k}), floats({turn, fits ? k : 9})};
      scope.infer(concat, joined, reused);
      if (reused.ok() != fits) return 1;
    }
    if (turn == kInferences / 50) std::cout << peak_kilobytes() << '\n';
  }
  std::cout << peak_kilobytes() << '\n';
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 2;
}
