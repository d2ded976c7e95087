// Many threads on one registry. It starts cold, so they also race to prepare the shipped rules.
#include <atomic>
#include <dimly/dimly.hpp>
#include <iostream>
#include <latch>
#include <thread>

namespace {

using namespace dimly;

constexpr int kThreads = 8;
constexpr int kRounds = 30;

constexpr std::string_view kRules = R"(
pack com.example
op Patchify(images: T) -> T {
  attr size = 16
  [n, c, h, w] -> [n, (h // size) * (w // size), c * squared(size)]
})";

struct Sample {
  std::string_view op, inputs, outputs;
};

constexpr Sample kSamples[] = {
    {"onnx.MatMul", "[b,m,k];[k,n]", "[b,m,n]"},
    {"onnx.Conv(strides=[2,2])", "[n,3,9,9];[8,3,3,3]", "[n,8,4,4]"},
    {"onnx.Einsum(equation=\"ij,jk\")", "[a,b];[b,c]", "[a,c]"},
    {"onnx.Reshape", "[n,6];int64[3]=[0,2,-1]", "[n,2,3]"},
    {"onnx.Add", "[2];[3]", "rejected"},
    {"tf.MatMul(transpose_a=true)", "[3,2];[3,4]", "[2,4]"},
    {"tf.Transpose", "[a,b];int32[2]=[1,0]", "[b,a]"},
    {"com.example.Patchify(size=2)", "[n,3,4,4]", "[n,4,12]"},
};

/// What the threads share, and only read.
struct Shared {
  Registry registry;
  Model model;
  Op op;
  std::vector<Type> inputs;
};

std::atomic<int> failures = 0;

void expect(std::string_view got, std::string_view wanted) {
  if (got == wanted) return;
  ++failures;
  std::cerr << "got " + std::string(got) + ", but wanted " + std::string(wanted) + '\n';
}

void infer_sample(const Registry& registry, const Sample& sample) {
  const Inference result = registry.op(sample.op)->infer(*parse_types(sample.inputs));
  expect(result ? to_string(result.outputs()) : "rejected", sample.outputs);
}

void extend_a_copy(Registry registry, int size) {
  const std::string shape = '[' + std::to_string(size) + ']';
  const std::vector<Error> mistakes =
      registry.load_text("op Own { s -> broadcast(s, " + shape + ") }");
  for (const Error& mistake : mistakes) expect(mistake.message, "no mistake");
  infer_sample(registry, {"Own", "[1]", shape});
}

void work(const Shared& shared, int thread) {
  Inference reused;
  for (int round = 0; round < kRounds; ++round) {
    infer_sample(shared.registry, kSamples[(thread / 2 + round) % std::size(kSamples)]);
    shared.op.infer(shared.inputs, reused);
    expect(to_string(reused.outputs()), "[n,h,12]");
    const ModelInference model = *shared.model.infer(shared.registry);
    expect(model.find("tokens")->at({{"height", 32}}).to_string(), "float32[batch,28,64]");
    if (round % 10 == 1) extend_a_copy(shared.registry, thread + 2);
  }
  expect(shared.registry.op("onnx.MatMol").error().message.substr(0, 10), "unknown op");
}

Shared prepare(const char* model) {
  Registry registry;
  registry.add_function("squared", 1, [](std::span<const Attribute> arguments) {
    const std::int64_t number = std::get<std::int64_t>(arguments[0].value);
    return Attribute(number * number);
  });
  for (const Error& mistake : registry.load_text(kRules)) expect(mistake.message, "no mistake");
  const Op op = *registry.op("com.example.Patchify(size=2)");
  return {registry, *Model::open(model), op, *parse_types("[n,3,2*h,2]")};
}

}  // namespace

int main(int argc, char** argv) try {
  if (argc != 2) return 2;
  const Shared shared = prepare(argv[1]);
  std::latch start(kThreads);
  std::vector<std::thread> threads(kThreads);
  for (int thread = 0; thread < kThreads; ++thread) {
    threads[thread] = std::thread([&, thread] {
      start.arrive_and_wait();
      work(shared, thread);
    });
  }
  for (std::thread& thread : threads) thread.join();
  return failures == 0 ? 0 : 1;
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 2;
}
