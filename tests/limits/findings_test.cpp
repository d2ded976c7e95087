// The fuzzers' targets, on what once made them fail and on a seeded sample of calls.
#include <fstream>

#include "support.hpp"
#include "tools/fuzz/calls.hpp"
#include "tools/fuzz/targets.hpp"

namespace dimly::testing {

TEST_CASE("every finding of the fuzzers stays fixed") {
  for (const auto& entry : std::filesystem::recursive_directory_iterator("tests/findings")) {
    if (entry.is_directory()) continue;
    const fuzz::Target target = fuzz::find_target(entry.path().parent_path().filename().string());
    std::ifstream file(entry.path(), std::ios::binary);
    const std::string input(std::istreambuf_iterator<char>(file), {});
    REQUIRE(static_cast<bool>(target));
    CHECK_NOTHROW_MESSAGE(target(input), entry.path().string());
  }
}

TEST_CASE("no shipped rule has a fault on changed inputs and attributes") {
  fuzz::CallMaker maker(fuzz::registry(), ".");
  for (int left = 30'000; left > 0; --left) {
    const std::string call = maker.make().to_string();
    CHECK_NOTHROW_MESSAGE(fuzz::find_target("ops")(call), call);
  }
}

}  // namespace dimly::testing
