// Runs the conformance files and infers the models that it is given, through the public interface.
#include <dimly/conformance.hpp>
#include <dimly/dimly.hpp>
#include <dimly/testing.hpp>
#include <iostream>

int main(int argc, char** argv) {
  const dimly::Registry registry;
  std::size_t cases = 0, models = 0;
  for (const std::string& file : std::vector<std::string>(argv + 1, argv + argc)) {
    if (!file.ends_with(".infer")) {
      models += dimly::Model::open(file).value().infer(registry).value().problems().empty() ? 1 : 0;
      continue;
    }
    const std::string text = dimly::ReadFile(file).value();
    const dimly::Suite suite = dimly::Suite::parse(text, file, registry).value();
    for (const dimly::Case& item : suite.cases) {
      if (!item.run().passed) std::cout << "failed: " << item.id() << '\n';
      ++cases;
    }
  }
  std::cout << cases << " cases, " << models << " sound models\n";
}
