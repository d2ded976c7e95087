#include <dimly/version.hpp>

std::string_view dimly::version() { return DIMLY_VERSION; }
