// Errors and text.
#include <algorithm>
#include <dimly/version.hpp>

#include "interpreter/c/boundary.hpp"

namespace dimly::c {
namespace {

static_assert(DIMLY_UNREADABLE == DIMLY_REJECTED + static_cast<int>(Error::Kind::Unreadable));

/// Handed out when not even an error can be allocated. It is never changed or freed, and its
/// message is short enough to need no memory.
dimly_error* out_of_memory() noexcept {
  static dimly_error error{{Error::Kind::Limit, "out of memory"}};
  return &error;
}

dimly_error* give_errors(const std::vector<Error>& errors) {
  auto chain = std::make_unique<dimly_error[]>(errors.size());
  for (std::size_t at = 0; at < errors.size(); ++at) {
    chain[at] = {errors[at], at + 1 < errors.size() ? &chain[at + 1] : nullptr};
  }
  return chain.release();
}

dimly_error* current_error() {
  try {
    throw;
  } catch (const Failure& failure) {
    return give_errors(failure.errors);
  } catch (const std::bad_alloc&) {
    return out_of_memory();
  } catch (const std::exception& exception) {
    return give_errors({{Error::Kind::Usage, exception.what()}});
  } catch (...) {
    return give_errors({{Error::Kind::Usage, "an unknown exception was thrown"}});
  }
}

}  // namespace

void fail(Error error) { throw Failure{{std::move(error)}}; }

void misuse(std::string message) { fail({Error::Kind::Usage, std::move(message)}); }

void report_exception(dimly_error** error) noexcept {
  if (error == nullptr) return;
  try {
    *error = current_error();
  } catch (...) {
    *error = out_of_memory();
  }
}

char* give_text(std::string_view bytes) {
  char* copy = new char[bytes.size() + 1];
  *std::copy(bytes.begin(), bytes.end(), copy) = '\0';
  return copy;
}

}  // namespace dimly::c

using namespace dimly::c;

const char* dimly_version() { return dimly::version().data(); }

void dimly_string_free(char* text) { delete[] text; }

dimly_error_kind dimly_error_get_kind(const dimly_error* error) {
  return error == nullptr ? DIMLY_NO_ERROR : DIMLY_REJECTED + static_cast<int>(error->error.kind);
}

const char* dimly_error_message(const dimly_error* error) {
  return error == nullptr ? nullptr : error->error.message.c_str();
}

const char* dimly_error_file(const dimly_error* error) {
  return error == nullptr ? nullptr : error->error.place.file.c_str();
}

int dimly_error_line(const dimly_error* error) {
  return error == nullptr ? 0 : error->error.place.line;
}

int dimly_error_column(const dimly_error* error) {
  return error == nullptr ? 0 : error->error.place.column;
}

int dimly_error_input(const dimly_error* error) {
  return error == nullptr ? -1 : error->error.input.value_or(-1);
}

int dimly_error_dimension(const dimly_error* error) {
  return error == nullptr ? -1 : error->error.dimension.value_or(-1);
}

char* dimly_error_to_string(const dimly_error* error) {
  return guarded([&] { return give_text(required(error).error.to_string()); });
}

const dimly_error* dimly_error_next(const dimly_error* error) {
  return error == nullptr ? nullptr : error->next;
}

void dimly_error_free(dimly_error* error) {
  if (error != out_of_memory()) delete[] error;
}
