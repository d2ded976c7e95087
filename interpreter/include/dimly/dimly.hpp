// All that a C++ host needs to embed dimly. Start from `Registry`.
//
// The library has no global state and prints nothing. Failures are values: a `Result`, an
// `Inference` or a list of `Error`s. Every object owns what it needs, except where a declaration
// says otherwise, so objects may be destroyed in any order.
#pragma once

#include <dimly/cost.hpp>
#include <dimly/dim.hpp>
#include <dimly/error.hpp>
#include <dimly/expression.hpp>
#include <dimly/graph.hpp>
#include <dimly/limits.hpp>
#include <dimly/model.hpp>
#include <dimly/op.hpp>
#include <dimly/registry.hpp>
#include <dimly/scalar_type.hpp>
#include <dimly/scope.hpp>
#include <dimly/shape.hpp>
#include <dimly/signature.hpp>
#include <dimly/type.hpp>
#include <dimly/version.hpp>
