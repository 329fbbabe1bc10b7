#pragma once

#include <napi.h>

#include "session.h"

namespace ferry {

void defineSharing(Napi::Object host, Session* session);

}  // namespace ferry
