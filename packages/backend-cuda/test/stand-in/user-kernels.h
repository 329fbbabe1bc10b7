// The stand-in cannot run a user's kernel, so each one writes out what it was launched with.
#pragma once

#include <array>

#include "machine.h"

/** The grid, the block and the shared bytes. */
using LaunchSizes = std::array<unsigned, 7>;

/** Writes the sizes and then 16 arguments, 8 bytes each, to where the first argument points. */
void echoLaunch(Machine& m, const LaunchSizes& sizes, void** arguments, void* stream);
