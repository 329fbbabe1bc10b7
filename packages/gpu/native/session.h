// One backend's state in one worker, and the way back from its threads to JavaScript.
#pragma once

#include "convert.h"
#include "resources.h"
#include "threads.h"

namespace gpu {

/** How work on another thread ended. TypeScript keeps the promise that `ticket` stands for. */
struct Outcome {
  double ticket;
  std::exception_ptr failure;
  std::function<Napi::Value(Napi::Env)> result;
};

class Session {
 public:
  /**
   * It lives until its worker ends. `explain(failure)` makes the error to throw, and
   * `settle(ticket, error, result)` receives each outcome.
   */
  static Session* create(Napi::ArrayBuffer parameters, Napi::Function explain,
                         Napi::Function settle);

  Resources resources;

  /** `work` fills in the outcome's result, or throws. */
  void runLater(Napi::Env env, double ticket, std::function<void(Outcome&)> work);
  void whenDone(Napi::Env env, double ticket, Resources::Id event);
  /** Exit handlers tear the driver down, so no thread may be inside it by then. */
  void stopThreads();

  Napi::Value errorFor(Napi::Env env, std::exception_ptr failure) const;

 private:
  static void deliver(Napi::Env env, Napi::Function settle, Session* session, Outcome* outcome);
  using Mailbox = Napi::TypedThreadSafeFunction<Session, Outcome, deliver>;

  Session(Napi::ArrayBuffer parameters, Napi::Function explain, Napi::Function settle);
  ~Session();
  void expectOutcome(Napi::Env env);
  void post(Outcome outcome) const;

  Napi::Reference<Napi::ArrayBuffer> parameters_;
  Napi::FunctionReference explain_;
  Mailbox mailbox_;
  size_t expected_ = 0;
  JobThreads jobs_;
  EventPoller poller_;
};

}  // namespace gpu
