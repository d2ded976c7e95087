#pragma once

/// Marks what the shared library exports; everything else is hidden. Windows finds a function in a
/// DLL without being told to import it, so one header serves the static and the shared library.
#if !defined(_WIN32)
#define DIMLY_API __attribute__((visibility("default")))
#elif defined(DIMLY_EXPORTING)
#define DIMLY_API __declspec(dllexport)
#else
#define DIMLY_API
#endif
