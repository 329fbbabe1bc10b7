import type { Fault, SimCall } from './options.js';

export interface InjectedFault {
  /** Whether it has failed its call yet. */
  readonly fired: boolean;
  /** Withdraws it, if it has not fired. */
  cancel(): void;
}

interface Countdown {
  readonly fault: Fault;
  callsToSpare: number;
}

/** The faults that wait for their call. Each counts calls on its own, and fires once. */
export class Faults {
  readonly #armed = new Set<Countdown>();

  arm(fault: Fault): InjectedFault {
    const countdown = { fault, callsToSpare: fault.after };
    this.#armed.add(countdown);
    return {
      get fired() {
        return countdown.callsToSpare < 0;
      },
      cancel: () => void this.#armed.delete(countdown),
    };
  }

  /** Counts a call, and returns the fault that strikes it. Of several, a fatal one wins. */
  strike(call: SimCall): Fault | undefined {
    let struck: Fault | undefined;
    for (const countdown of this.#armed) {
      const { fault } = countdown;
      if ((fault.call ?? call) !== call || --countdown.callsToSpare >= 0) continue;
      this.#armed.delete(countdown);
      if (!struck || fault.fatal) struck = fault;
    }
    return struck;
  }
}
