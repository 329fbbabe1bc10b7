import type { Streams } from '@tensorferry/core';
import type { Machine } from './machine.js';
import type { SimCall } from './options.js';
import type { Mark, SimStream } from './scheduler.js';

export interface SimEvent {
  readonly name: string;
  readonly device: number;
  readonly timing: boolean;
  destroyed: boolean;
  /** Its latest record. An event that was never recorded counts as complete. */
  mark?: Mark;
  /** When that record ran, in simulated milliseconds. */
  time: number;
}

/** Whether it may not have completed, for all that the host knows. See Note [Ran and known]. */
const isPending = ({ mark }: SimEvent) => mark !== undefined && mark.tick > mark.stream.seen;

export function createStreams(machine: Machine): Streams<SimStream, SimEvent> {
  const { scheduler, hazards } = machine;
  let eventsMade = 0;

  /** Begins a call on `device` that uses `event`, and returns the event's latest record. */
  function use(call: SimCall, event: SimEvent, device = event.device): Mark | undefined {
    machine.enter(call, device);
    machine.working(call, event.device);
    if (event.destroyed) {
      hazards.report('use-after-free', `${call} uses ${event.name}, which is destroyed`);
    }
    return event.mark;
  }

  return {
    createStream: (device) =>
      scheduler.createStream(device, machine.enter('createStream', device).name),

    synchronizeStream(stream) {
      machine.enter('synchronizeStream', stream.device);
      scheduler.synchronize(stream.mark());
    },

    createEvent(index, timing) {
      const device = machine.enter('createEvent', index);
      device.events++;
      const name = `event ${eventsMade++} of ${device.name}`;
      return { name, device: index, timing, destroyed: false, mark: undefined, time: 0 };
    },

    destroyEvent(event) {
      const device = machine.enter('destroyEvent', event.device);
      if (event.destroyed) hazards.report('double-free', `${event.name} is destroyed twice`);
      else device.events--;
      event.destroyed = true;
    },

    record(event, stream) {
      use('record', event, stream.device);
      if (event.device !== stream.device) {
        hazards.report('event-wrong-device', `${event.name} is recorded on ${stream.name}`);
      }
      if (isPending(event)) {
        const description = `${event.name} is recorded again before it was seen to complete`;
        hazards.report('event-pending', description);
      }
      const run = () => {
        event.time = scheduler.now;
      };
      scheduler.submit(stream, { run });
      event.mark = stream.mark();
    },

    wait(stream, event) {
      const after = use('wait', event, stream.device);
      if (after) scheduler.submit(stream, { after });
    },

    query(event) {
      const mark = use('query', event);
      return !mark || scheduler.poll(mark);
    },

    synchronizeEvent(event) {
      const mark = use('synchronizeEvent', event);
      if (mark) scheduler.synchronize(mark);
    },

    async whenDone(event) {
      const mark = use('whenDone', event);
      do {
        await machine.delay();
        machine.working('whenDone', event.device);
      } while (mark && !scheduler.poll(mark));
    },

    elapsed(earlier, later) {
      use('elapsed', earlier);
      for (const event of [earlier, later]) {
        if (!event.timing || !event.mark || isPending(event) || event.destroyed) {
          machine.refuse(
            'elapsed',
            `${event.name} is not a timing event that was seen to complete`,
          );
        }
      }
      if (earlier.device !== later.device) {
        machine.refuse('elapsed', `${earlier.name} and ${later.name} are on different devices`);
      }
      return later.time - earlier.time;
    },
  };
}
