#include "session.h"

namespace gpu {

Session* Session::create(Napi::ArrayBuffer parameters, Napi::Function explain,
                         Napi::Function settle) {
  auto* session = new Session(parameters, explain, settle);
  // Hooks run newest first. So this one comes before the mailbox closes, and before the host's
  // addon unmaps memory that a queued copy may still use.
  parameters.Env().AddCleanupHook([session] { delete session; });
  return session;
}

Session::Session(Napi::ArrayBuffer parameters, Napi::Function explain, Napi::Function settle)
    : resources(parameters.Data()),
      parameters_(Napi::Persistent(parameters)),
      explain_(Napi::Persistent(explain)),
      mailbox_(Mailbox::New(settle.Env(), settle, "tensorferry:gpu", 0, 1, this)) {
  mailbox_.Unref(settle.Env());
}

Session::~Session() {
  stopThreads();
  // Outcomes that are still queued then arrive with no environment.
  mailbox_.Abort();
}

void Session::stopThreads() {
  poller_.stop();
  jobs_.stop();
}

void Session::runLater(Napi::Env env, double ticket, std::function<void(Outcome&)> work) {
  jobs_.run([this, ticket, work = std::move(work)] {
    Outcome outcome{ticket, {}, {}};
    try {
      work(outcome);
    } catch (...) {
      outcome.failure = std::current_exception();
    }
    post(std::move(outcome));
  });
  expectOutcome(env);
}

void Session::whenDone(Napi::Env env, double ticket, Resources::Id event) {
  poller_.watch(resources.findEvent(event),
                [this, ticket](std::exception_ptr failure) { post({ticket, failure, {}}); });
  expectOutcome(env);
}

void Session::expectOutcome(Napi::Env env) {
  if (expected_++ == 0) mailbox_.Ref(env);
}

void Session::post(Outcome outcome) const {
  auto* posted = new Outcome(std::move(outcome));
  if (mailbox_.NonBlockingCall(posted) != napi_ok) delete posted;
}

void Session::deliver(Napi::Env env, Napi::Function settle, Session* session, Outcome* posted) {
  const std::unique_ptr<Outcome> outcome(posted);
  if (env == nullptr) return;
  if (--session->expected_ == 0) session->mailbox_.Unref(env);
  const auto error = outcome->failure ? session->errorFor(env, outcome->failure) : env.Undefined();
  const auto result = outcome->result ? outcome->result(env) : env.Undefined();
  settle.Call({toJs(env, outcome->ticket), error, result});
}

Napi::Value Session::errorFor(Napi::Env env, std::exception_ptr failure) const {
  try {
    std::rethrow_exception(failure);
  } catch (const Failure& failed) {
    auto fields = Napi::Object::New(env);
    fields["call"] = failed.call;
    fields["status"] = failed.status;
    fields["context"] = toJs(env, failed.context);
    return explain_.Call({fields});
  } catch (const std::exception& error) {
    return explain_.Call({Napi::String::New(env, error.what())});
  }
}

}  // namespace gpu
