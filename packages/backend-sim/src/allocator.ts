import type { Allocator, HostSpan } from '@tensorferry/core';
import { describeAccess, describeBytes } from './access-log.js';
import { backendError } from './errors.js';
import { flat, overlaps } from './footprint.js';
import type { Machine } from './machine.js';
import type { SimCall } from './options.js';
import { SimSegment } from './segment.js';

const GRANULE_BYTES = 512;

export function createAllocator(machine: Machine): Allocator<SimSegment> {
  const { hazards, pinned } = machine;
  const total = machine.settings.memory;
  let segmentsMade = 0;

  function allocate(call: SimCall, index: number, nbytes: number): SimSegment {
    const device = machine.working(call, index);
    if (!(nbytes > 0 && nbytes % GRANULE_BYTES === 0)) {
      machine.refuse(call, `${nbytes} bytes is not a positive multiple of ${GRANULE_BYTES}`);
    }
    const free = total - device.bytes;
    if (nbytes > free) {
      const message = `${call}: ${device.name} has ${free} bytes free, ${nbytes} requested`;
      throw backendError('OUT_OF_MEMORY', message);
    }
    device.segments++;
    device.bytes += nbytes;
    return new SimSegment(index, nbytes, `segment ${segmentsMade++} of ${device.name}`);
  }

  function pin(call: SimCall, index: number, memory: HostSpan): void {
    machine.working(call, index);
    const range = flat(memory.address, memory.nbytes);
    if ([...pinned].some((other) => overlaps(range, other))) {
      machine.refuse(call, `some of host ${describeBytes(range)} are pinned already`);
    }
    pinned.add(range);
  }

  const blocking =
    <Argument, Result>(call: SimCall, act: Action<Argument, Result>) =>
    (index: number, argument: Argument) => {
      machine.enter(call, index);
      return act(call, index, argument);
    };

  const delayed =
    <Argument, Result>(call: SimCall, act: Action<Argument, Result>) =>
    async (index: number, argument: Argument) => {
      machine.enter(call, index);
      await machine.delay();
      return act(call, index, argument);
    };

  return {
    allocate: blocking('allocate', allocate),
    allocateAsync: delayed('allocateAsync', allocate),
    pin: blocking('pin', pin),
    pinAsync: delayed('pinAsync', pin),

    free(index, segment) {
      const { name } = machine.enter('free', index);
      if (segment.device !== index) {
        hazards.report('wrong-device', `free of ${segment.name} through ${name}`);
      }
      if (segment.freed) {
        hazards.report('double-free', `free of ${segment.name}, which is freed already`);
        return;
      }
      for (const access of segment.log.pending(flat(0, segment.nbytes))) {
        const description = `free of ${segment.name} while ${describeAccess(access)}`;
        hazards.report('free-while-pending', description);
      }
      segment.free();
      machine.devices[segment.device].segments--;
      machine.devices[segment.device].bytes -= segment.nbytes;
    },

    unpin(index, memory) {
      machine.enter('unpin', index);
      const wanted = flat(memory.address, memory.nbytes);
      const what = `unpin of host ${describeBytes(wanted)}`;
      const range = [...pinned].find(
        ({ start, end }) => start === wanted.start && end === wanted.end,
      );
      if (!range) {
        hazards.report('double-free', `${what}, which are not a pinned range`);
        return;
      }
      for (const access of machine.hostLog.pending(range)) {
        hazards.report('unpin-while-pending', `${what} while ${describeAccess(access)}`);
        // The memory is real and about to be unmapped: a later transfer would crash the process.
        machine.scheduler.runUntil(access.stream, access.tick);
      }
      pinned.delete(range);
    },

    memoryInfo: (index) => ({ free: total - machine.enter('memoryInfo', index).bytes, total }),
  };
}

type Action<Argument, Result> = (call: SimCall, index: number, argument: Argument) => Result;
