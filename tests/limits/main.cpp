// Runs the tests as a wary host would run dimly: on a small stack, with caps on memory and time.
#define DOCTEST_CONFIG_IMPLEMENT
#include <doctest/doctest.h>
#include <pthread.h>
#include <sys/resource.h>

#include <algorithm>
#include <ctime>

namespace {

#ifdef DIMLY_SANITIZED
// Sanitizers widen every frame, and reserve terabytes of addresses.
constexpr std::size_t kStackBytes = std::size_t{32} << 20;
constexpr rlim_t kMemoryBytes = RLIM_INFINITY;
constexpr rlim_t kSecondsPerTest = 200;
#else
constexpr std::size_t kStackBytes = std::size_t{512} << 10;
constexpr rlim_t kMemoryBytes = rlim_t{1} << 30;
constexpr rlim_t kSecondsPerTest = 10;
#endif

void cap(int resource, rlim_t most) {
  rlimit limit{};
  getrlimit(resource, &limit);
  limit.rlim_cur = std::min(most, limit.rlim_max);
  setrlimit(resource, &limit);
}

/// Counts processor time, so that a busy machine fails nothing.
struct TimeCap : doctest::IReporter {
  explicit TimeCap(const doctest::ContextOptions& /*options*/) {}
  void test_case_start(const doctest::TestCaseData& /*test*/) override {
    cap(RLIMIT_CPU, static_cast<rlim_t>(std::clock() / CLOCKS_PER_SEC) + kSecondsPerTest);
  }
  void report_query(const doctest::QueryData& /*query*/) override {}
  void test_run_start() override {}
  void test_run_end(const doctest::TestRunStats& /*stats*/) override {}
  void test_case_reenter(const doctest::TestCaseData& /*test*/) override {}
  void test_case_end(const doctest::CurrentTestCaseStats& /*stats*/) override {}
  void test_case_exception(const doctest::TestCaseException& /*exception*/) override {}
  void subcase_start(const doctest::SubcaseSignature& /*subcase*/) override {}
  void subcase_end() override {}
  void log_assert(const doctest::AssertData& /*assertion*/) override {}
  void log_message(const doctest::MessageData& /*message*/) override {}
  void test_case_skipped(const doctest::TestCaseData& /*test*/) override {}
};

int status = 1;

void* run_tests(void* context) {
  status = static_cast<doctest::Context*>(context)->run();
  return nullptr;
}

}  // namespace

REGISTER_LISTENER("time cap", 0, TimeCap);

int main(int count, char** arguments) {
  doctest::Context context(count, arguments);
  cap(RLIMIT_AS, kMemoryBytes);
  pthread_attr_t attributes;
  pthread_attr_init(&attributes);
  pthread_attr_setstacksize(&attributes, kStackBytes);
  pthread_t thread{};
  if (pthread_create(&thread, &attributes, run_tests, &context) == 0) pthread_join(thread, nullptr);
  return status;
}
