// DLPack tensors, and the capsules that carry them between addons. See docs/sharing.md.
#pragma once

#include <napi.h>

#include "session.h"

namespace ferry {

// `fields` is a DLPackTensor of core's contract. The deleter drops `hold`.
Napi::Value toCapsule(Hold hold, Napi::Object fields);
// Such fields, or a CapsuleProblem.
Napi::Value readCapsule(Napi::Value capsule);
// Empties the capsule. The end of the hold calls the deleter.
Hold takeCapsule(Napi::Value capsule);

}  // namespace ferry
