// DLPack tensors, and the capsules that carry them between addons. See docs/sharing.md.
#pragma once

#include <napi.h>

#include "session.h"

namespace ferry {

// `fields` is a DLPackTensor of core's contract. The deleter drops `hold`, and the end of the slot
// deletes a tensor that is still in it.
Hold exportToSlot(Hold hold, Napi::Object fields);
// It has no finalizer, which a loop that never yields would not run. The slot must outlast it.
Napi::Value capsuleOver(Napi::Env env, const Hold& slot);
// Such fields, or a CapsuleProblem.
Napi::Value readCapsule(Napi::Value capsule);
// Empties the capsule. The end of the hold calls the deleter.
Hold takeCapsule(Napi::Value capsule);

}  // namespace ferry
