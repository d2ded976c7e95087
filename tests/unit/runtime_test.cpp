#include <doctest/doctest.h>
#include <fmt/format.h>

#include <dimly/prefetch_autotuner.hpp>
#include <dimly/shape.hpp>
#include <dimly/stats_calculator.hpp>
#include <sstream>
#include <unordered_set>

using namespace dimly;

TEST_CASE("Shape: the default is an unknown scalar") {
  const Shape shape;
  CHECK(shape.scalar_type() == ScalarType::Undefined);
  CHECK(shape.dim() == 0);
  CHECK(shape.sizes().empty());
  CHECK(shape.to_string() == "UNKNOWN_SCALAR[]");
}

TEST_CASE("Shape: counts its elements") {
  CHECK(Shape(ScalarType::Float, {1, 2, 3}).numel() == 6);
  CHECK(Shape(ScalarType::Float, {}).numel() == 1);
  CHECK(Shape(ScalarType::Float, {INT64_MAX, INT64_MAX, 0}).numel() == 0);
  CHECK_THROWS_AS(Shape(ScalarType::Float, {INT64_MAX, 4}).numel(), std::overflow_error);
}

TEST_CASE("Shape: changes within its rank only") {
  Shape shape(ScalarType::Float, {1, 2, 3});
  shape.set_scalar_type(ScalarType::Long);
  shape.set_size(1, 7);
  CHECK(shape == Shape(ScalarType::Long, {1, 7, 3}));
  CHECK(shape.size(2) == 3);
  CHECK_THROWS_AS(shape.size(3), std::out_of_range);
  CHECK_THROWS_AS(shape.size(-1), std::out_of_range);
  CHECK_THROWS_AS(shape.set_size(3, 0), std::out_of_range);
}

TEST_CASE("Shape: prints alike everywhere") {
  const Shape shape(ScalarType::Float, {1, 2, 3});
  std::ostringstream out;
  out << shape;
  CHECK(out.str() == "Float[1,2,3]");
  CHECK(fmt::format("{:>13}", shape) == " Float[1,2,3]");
  CHECK(Shape(ScalarType::Float, {}).to_string() == "Float[]");
}

TEST_CASE("Shape: equality and hashes see the type and the order of sizes") {
  const std::unordered_set<Shape> shapes = {{ScalarType::Float, {1, 2}},
                                            {ScalarType::Float, {2, 1}},
                                            {ScalarType::Long, {1, 2}},
                                            {ScalarType::Float, {1, 2}}};
  CHECK(shapes.size() == 3);
  CHECK(Shape(ScalarType::Float, {1, 2}).hash() != Shape(ScalarType::Float, {2, 1}).hash());
}

TEST_CASE("ScalarType: both kinds of name read back") {
  for (auto code = std::uint8_t{1}; !notation_name(ScalarType{code}).empty(); ++code) {
    CHECK(parse_scalar_type(notation_name(ScalarType{code})) == ScalarType{code});
    CHECK(parse_scalar_type(to_string(ScalarType{code})) == ScalarType{code});
  }
  CHECK(parse_scalar_type("int64") == ScalarType::Long);
  CHECK_FALSE(parse_scalar_type(""));
}

TEST_CASE("StatsCalculator: sums up runs") {
  StatsCalculator stats{StatSummarizerOptions()};
  CHECK(stats.run_total_us().avg() == 0);
  for (const int time : {4, 2, 4, 4, 5, 5, 9, 7}) stats.UpdateRunTotalUs(time);
  const auto& runs = stats.run_total_us();
  CHECK(stats.num_runs() == 8);
  CHECK(std::vector{runs.min(), runs.max(), runs.avg(), runs.sum(), runs.first(), runs.newest()} ==
        std::vector<double>{2, 9, 5, 40, 4, 7});
  CHECK(runs.std_deviation() == doctest::Approx(2));
}

TEST_CASE("StatsCalculator: the spread of large, close values is kept") {
  Stat<std::int64_t> stat;
  for (const int step : {-1, 1}) stat.UpdateStat(1'000'000'000'000 + step);
  CHECK(stat.std_deviation() == doctest::Approx(1));
}

TEST_CASE("StatsCalculator: a reference to a node's details stays current") {
  StatsCalculator stats;
  stats.AddNodeStats("conv", "Conv", 3, 1, 0.25, 100);
  const StatsCalculator::Detail& conv = stats.GetDetails().at("conv");
  for (int node = 0; node < 100; ++node)
    stats.AddNodeStats(std::to_string(node), "Add", 0, 0, 1, 0);
  stats.AddNodeStats("conv", "Conv", 3, 5, 0.75, 300);
  CHECK(conv.type == "Conv");
  CHECK(conv.run_order == 3);
  CHECK(conv.times_called == 2);
  CHECK(conv.start_us.newest() == 5);
  CHECK(conv.rel_end_us.avg() == 0.5);
  CHECK(conv.mem_used.sum() == 400);
}

TEST_CASE("StatsCalculator: each table has its own order") {
  StatsCalculator stats({.run_order_limit = 1, .time_limit = 1, .memory_limit = 1});
  stats.AddNodeStats("early", "A", 0, 0, 0.125, 1);
  stats.AddNodeStats("slow", "B", 1, 0, 9, 2);
  stats.AddNodeStats("large", "A", 2, 0, 1, 3);
  const std::string text = stats.GetOutputString();
  std::size_t at = 0;
  for (const char* part : {"Run Order", "0.125", "early", "Computation Time", "slow", "Memory Use",
                           "large", "node type", "  B\n", "  A\n", "3 nodes"}) {
    at = text.find(part, at);
    REQUIRE_MESSAGE(at != std::string::npos, std::string(part));
  }
  CHECK(text.find("early") == text.rfind("early"));
}

TEST_CASE("PrefetchAutotuner: a given limit stays") {
  PrefetchAutotuner tuner(2);
  for (const std::size_t size : {2, 0, 2, 0}) tuner.RecordConsumption(size);
  CHECK(tuner.buffer_limit() == 2);
}

TEST_CASE("PrefetchAutotuner: grows when a full buffer has run empty") {
  PrefetchAutotuner tuner(PrefetchAutotuner::kAutoTune);
  const std::pair<std::size_t, int> steps[] = {{0, 1}, {1, 1}, {0, 2}, {0, 2}, {1, 2},
                                               {0, 2}, {2, 2}, {1, 2}, {0, 4}};
  for (const auto& [size, limit] : steps) {
    tuner.RecordConsumption(size);
    REQUIRE(tuner.buffer_limit() == limit);
  }
}

TEST_CASE("PrefetchAutotuner: grows by 2048 from 2048 on") {
  PrefetchAutotuner tuner(PrefetchAutotuner::kAutoTune);
  for (int turn = 0; turn < 13; ++turn) {
    tuner.RecordConsumption(static_cast<std::size_t>(tuner.buffer_limit()));
    tuner.RecordConsumption(0);
  }
  CHECK(tuner.buffer_limit() == 3 * 2048);
}
