// libFuzzer's entry points. DIMLY_FUZZ_TARGET chooses the target, so that one program serves all.
#include <cstdio>
#include <cstdlib>

#include "calls.hpp"
#include "targets.hpp"

extern "C" std::size_t LLVMFuzzerMutate(std::uint8_t* data, std::size_t size, std::size_t room);

namespace {

using namespace dimly::fuzz;

Target target = nullptr;

/// Half of the calls are new, as the coverage that guides libFuzzer is blind to that of rules.
std::string next_call(std::string_view input, unsigned seed) {
  static CallMaker maker(registry(), ".");
  maker.seed(seed);
  std::optional<Call> call = seed % 2 == 0 ? Call::parse(input) : std::nullopt;
  if (!call) return maker.make().to_string();
  maker.change(*call);
  return call->to_string();
}

}  // namespace

extern "C" int LLVMFuzzerInitialize(int* /*count*/, char*** /*arguments*/) {
  const char* name = std::getenv("DIMLY_FUZZ_TARGET");
  target = find_target(name != nullptr ? name : "");
  if (target != nullptr) return 0;
  std::fputs("DIMLY_FUZZ_TARGET must be notation, rules, conformance, onnx or ops\n", stderr);
  std::exit(2);
}

extern "C" int LLVMFuzzerTestOneInput(const char* data, std::size_t size) {
  target({data, size});
  return 0;
}

extern "C" std::size_t LLVMFuzzerCustomMutator(std::uint8_t* data, std::size_t size,
                                               std::size_t room, unsigned seed) {
  if (target != find_target("ops") || seed % 16 == 1) return LLVMFuzzerMutate(data, size, room);
  char* text = reinterpret_cast<char*>(data);
  return next_call({text, size}, seed).copy(text, room);
}
