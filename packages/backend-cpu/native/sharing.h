#pragma once

#include <napi.h>

#include "memory.h"
#include "session.h"

namespace ferry {

void defineSharing(Napi::Object host, Session* session, Memory* memory);

}  // namespace ferry
