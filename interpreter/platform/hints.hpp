// Hints to the optimiser, which each compiler spells in its own way. None changes what code means.
// This file includes nothing, and every layer may include it.
#pragma once

#if defined(__GNUC__) || defined(__clang__)
#define DIMLY_ALWAYS_INLINE [[gnu::always_inline]]
#define DIMLY_NOINLINE [[gnu::noinline]]
/// Inlines every call that the function makes.
#define DIMLY_FLATTEN [[gnu::flatten]]
/// The function is rarely called, so the paths to it are laid out of the way.
#define DIMLY_COLD [[gnu::cold]]
#else
#define DIMLY_ALWAYS_INLINE [[msvc::forceinline]]
#define DIMLY_NOINLINE [[msvc::noinline]]
#define DIMLY_FLATTEN
#define DIMLY_COLD
#endif
