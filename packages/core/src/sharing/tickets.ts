// Tensors for other threads of this process. See Note [Outside holders].
import { isSharedArrayBuffer } from 'node:util/types';
import type { DType } from '../dtype.js';
import { FerryError, invalid, show } from '../errors.js';
import { Layout } from '../layout/layout.js';
import { withCount } from '../memory/holds.js';
import type { Memory } from '../memory/memory.js';
import { pinnedPool } from '../memory/pinned.js';
import { asyncCall, blockingCall } from '../order/call.js';
import { host } from '../runtime/container.js';
import { CPU, type Device } from '../runtime/device.js';
import { isDeviceName, resolveDevice } from '../runtime/devices.js';
import type { Tensor } from '../tensor/tensor.js';
import { type Handover, handOver, handOverAsync, incoming, outgoing, support } from './handover.js';

/** A claim on a tensor's memory that survives `postMessage`. Only the key counts. */
export interface Ticket<D extends DType = DType> {
  readonly device: string;
  readonly dtype: D;
  readonly shape: readonly number[];
  readonly key: SharedArrayBuffer;
}

/** What a key stands for. It stays in native memory, where no one can change it. */
interface Note {
  readonly device: string;
  readonly ordinal: number | undefined;
  readonly pinnedFor: string | undefined;
  readonly address: number;
  readonly nbytes: number;
  readonly dtype: DType;
  readonly shape: readonly number[];
  readonly strides: readonly number[];
  readonly offset: number;
}

/** Finishes the tensor's pending work, and returns a ticket that one `receive` can redeem. */
export const share = <D extends DType>(tensor: Tensor<D>): Ticket<D> =>
  handOver(blockingCall('share'), issuing('share', tensor));

export const shareAsync = async <D extends DType>(tensor: Tensor<D>): Promise<Ticket<D>> =>
  handOverAsync(asyncCall('shareAsync'), issuing('shareAsync', tensor));

/** Spends a ticket, on any thread, for an owner of the same memory. */
export function receive<D extends DType>(ticket: Ticket<D>): Tensor<D> {
  const { sharing } = host();
  const key = keyOf('receive', ticket);
  const text = sharing.readKey(key);
  if (text === undefined) throw spent();
  const note: Note = JSON.parse(text);
  const { address, nbytes, pinnedFor } = note;
  const device = resolveDevice('receive', note.device);
  device.driver?.checkHealth('receive');
  if (ordinalOf(device) !== note.ordinal) {
    const problem = `${device} is another device here than it was for the sender`;
    throw invalid('receive', `${problem}; give both threads the same settings`);
  }
  const pinner = isDeviceName(pinnedFor) ? resolveDevice('receive', pinnedFor) : undefined;
  const pool = pinnedPool(pinner?.driver);
  const layout = new Layout(note.shape, note.strides, note.offset);
  const bytes = { device, address, nbytes, pool, counted: true };
  return incoming('receive', bytes, layout, note.dtype as D, () => {
    const hold = sharing.redeemKey(key);
    // Another thread may have been quicker.
    if (hold === undefined) throw spent();
    return hold;
  });
}

/** Spends a ticket that no one will receive. Returns false if it was already spent. */
export function revoke(ticket: Ticket): boolean {
  const { sharing } = host();
  const hold = sharing.redeemKey(keyOf('revoke', ticket));
  if (hold !== undefined) sharing.letGo(hold);
  return hold !== undefined;
}

function issuing<D extends DType>(operation: string, tensor: Tensor<D>): Handover<Ticket<D>> {
  const region = outgoing(operation, tensor);
  const { memory, layout } = region;
  const { device } = memory;
  if (memory.borrowed && memory.joinedCount === undefined) {
    throw new FerryError(
      'UNSUPPORTED',
      `${operation}: the storage is borrowed, and its owner could free it; share a clone()`,
    );
  }
  if (device !== CPU) support(operation, device, (interop) => interop);
  const give = () => {
    const { shape, strides, offset } = layout;
    const summary = { device: String(device), dtype: tensor.dtype, shape: [...shape] };
    const note: Note = {
      ...summary,
      strides,
      offset,
      ordinal: ordinalOf(device),
      pinnedFor: lastingPin(memory),
      address: memory.pointer as number,
      nbytes: memory.nbytes,
    };
    const key = withCount(memory, (hold) => host().sharing.issueKey(hold, JSON.stringify(note)));
    return { ...summary, key };
  };
  return { region, give };
}

const ordinalOf = ({ driver }: Device): number | undefined =>
  driver?.backend.interop?.ordinalOf(driver.index);

/** The device that the memory is pinned for, if it would stay so after this thread ended. */
function lastingPin({ pool }: Memory): string | undefined {
  const driver = pool?.source.pinnedFor?.();
  return driver?.backend.interop?.keepPinned && driver.name;
}

function keyOf(operation: string, ticket: Ticket): SharedArrayBuffer {
  if (isSharedArrayBuffer(ticket?.key)) return ticket.key;
  const way = 'pass what share() returned, by postMessage or workerData';
  throw invalid(operation, `${show(ticket)} is not a ticket; ${way}`);
}

const spent = (): FerryError =>
  new FerryError(
    'DISPOSED',
    'receive: the ticket is spent: it was received or revoked; call share() once for each receiver',
  );
