#include "sharing.h"

namespace ferry {

void defineSharing(Napi::Object, Session*, Memory*) {}

}  // namespace ferry
