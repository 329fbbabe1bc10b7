// Writes a tree in pickle's protocol 2, with only what `torch.load(weights_only=True)` accepts.
import { types } from 'node:util';
import { dtypeWidth } from '@tensorferry/core';
import { isRecord, showValue } from '../arguments.js';
import { byteCount, MAX_HEADER_BYTES } from '../format.js';
import { Item } from '../item.js';
import { invalid, quote, unsupported } from '../messages.js';
import { childrenOf } from '../tree.js';
import { floatKeysOf } from '../whole-floats.js';
import { Op, STORAGE_CLASSES } from './spec.js';
import { encodeText } from './text.js';
import type { Place, Ties } from './ties.js';

const PROTOCOL = 2;
const MAX_INTEGER_BYTES = 255;
const REBUILD_V2 = 'torch._utils._rebuild_tensor_v2';
const REBUILD_V3 = 'torch._utils._rebuild_tensor_v3';
const STORAGE_GLOBALS = new Map(
  Array.from(STORAGE_CLASSES, ([dtype, name]) => [dtype, `torch.${name}`]),
);
const PRINTABLE_ASCII = /^[ -~]*$/;

export const pickle = (root: unknown, ties: Ties): Uint8Array => new Pickler(ties).run(root);

class Pickler {
  readonly #ties: Ties;
  /** Objects that are written once, and referred to from then on. A global's key is its name. */
  readonly #memo = new Map<object | string, number>();
  readonly #path: unknown[] = [];
  #buffer = Buffer.alloc(4096);
  #length = 0;

  constructor(ties: Ties) {
    this.#ties = ties;
  }

  run(root: unknown): Uint8Array {
    this.#emit(Op.PROTO, PROTOCOL);
    this.#value(root);
    this.#emit(Op.STOP);
    return this.#buffer.subarray(0, this.#length);
  }

  #value(value: unknown): void {
    if (value === null || value === undefined) this.#emit(Op.NONE);
    else if (typeof value === 'boolean') this.#emit(value ? Op.NEWTRUE : Op.NEWFALSE);
    else if (typeof value === 'number') this.#number(value);
    else if (typeof value === 'bigint') this.#long(value);
    else if (typeof value === 'string') this.#text(value);
    else if (typeof value === 'object') this.#once(value, () => this.#object(value));
    else throw this.#refusal(`is ${showValue(value)}`);
  }

  #object(value: object): void {
    if (value instanceof Item) this.#tensor(value);
    else if (Array.isArray(value)) this.#sequence(value, Object.isFrozen(value));
    else if (types.isMap(value)) this.#dict(value, value);
    else if (isRecord(value)) this.#dict(value, childrenOf(value) ?? []);
    else if (types.isSet(value)) this.#set(value);
    else if (types.isUint8Array(value)) this.#bytes(value);
    else throw this.#refusal(`is ${showValue(value)}`);
  }

  #sequence(items: readonly unknown[], isTuple: boolean): void {
    if (!isTuple) this.#emit(Op.EMPTY_LIST);
    this.#emit(Op.MARK);
    for (const [index, item] of items.entries()) this.#child(items, index, item);
    this.#emit(isTuple ? Op.TUPLE : Op.APPENDS);
  }

  #dict(container: object, pairs: Iterable<readonly [unknown, unknown]>): void {
    this.#emit(Op.EMPTY_DICT, Op.MARK);
    for (const [key, item] of pairs) {
      this.#key(key);
      this.#child(container, key, item);
    }
    this.#emit(Op.SETITEMS);
  }

  #set(members: ReadonlySet<unknown>): void {
    this.#call('builtins.set', () => {
      this.#emit(Op.EMPTY_LIST, Op.MARK);
      for (const member of members) {
        if (member instanceof Item) this.#value(member);
        else this.#key(member);
      }
      this.#emit(Op.APPENDS);
    });
  }

  /** Python can hash only what cannot change, so an array is a tuple here. */
  #key(key: unknown): void {
    const parts = Array.isArray(key) ? key : [key];
    const odd = parts.find((part) => part instanceof Object && !types.isUint8Array(part));
    if (odd) throw this.#refusal(`has ${showValue(odd)} in a key or a Set`);
    if (Array.isArray(key)) this.#sequence(key, true);
    else this.#value(key);
  }

  #child(container: object, key: unknown, value: unknown): void {
    this.#path.push(key);
    if (typeof value === 'number' && floatKeysOf(container)?.has(key)) this.#float(value);
    else this.#value(value);
    this.#path.pop();
  }

  #tensor(item: Item): void {
    const { storage, offset, strides } = this.#ties.places.get(item) as Place;
    const storageClass = STORAGE_CLASSES.get(item.dtype);
    const nbytes = byteCount(this.#ties.storages[storage]);
    this.#global(storageClass ? REBUILD_V2 : REBUILD_V3);
    this.#emit(Op.MARK, Op.MARK);
    this.#text('storage');
    this.#global(STORAGE_GLOBALS.get(item.dtype) ?? 'torch.storage.UntypedStorage');
    this.#text(String(storage));
    this.#text('cpu');
    this.#number(storageClass ? nbytes / dtypeWidth(item.dtype) : nbytes);
    this.#emit(Op.TUPLE, Op.BINPERSID);

    this.#number(offset);
    this.#numbers(item.shape);
    this.#numbers(strides);
    // It needs no gradient, and has no hooks.
    this.#emit(Op.NEWFALSE);
    this.#global('collections.OrderedDict');
    this.#emit(Op.EMPTY_TUPLE, Op.REDUCE);
    if (!storageClass) this.#global(`torch.${item.dtype}`);
    this.#emit(Op.TUPLE, Op.REDUCE);
  }

  #numbers(tuple: readonly number[]): void {
    this.#emit(Op.MARK);
    for (const value of tuple) this.#number(value);
    this.#emit(Op.TUPLE);
  }

  #bytes({ buffer, byteOffset, length }: Uint8Array): void {
    this.#checkRoom(length);
    this.#call('_codecs.encode', () => {
      this.#text(Buffer.from(buffer, byteOffset, length).toString('latin1'));
      this.#text('latin1');
    });
  }

  #call(name: string, writeArguments: () => void): void {
    this.#global(name);
    this.#emit(Op.MARK);
    writeArguments();
    this.#emit(Op.TUPLE, Op.REDUCE);
  }

  #global(path: string): void {
    this.#once(path, () => {
      this.#emit(Op.GLOBAL);
      this.#append(Buffer.from(`${path.replace(/\.(?=\w+$)/, '\n')}\n`));
    });
  }

  #once(key: object | string, write: () => void): void {
    const known = this.#memo.get(key);
    if (known === undefined) {
      write();
      this.#memo.set(key, this.#memo.size);
    }
    this.#emit32(
      known === undefined ? Op.LONG_BINPUT : Op.LONG_BINGET,
      known ?? this.#memo.size - 1,
    );
  }

  #number(value: number): void {
    if (!Number.isSafeInteger(value) || Object.is(value, -0)) this.#float(value);
    else if (value === (value & 0xff)) this.#emit(Op.BININT1, value);
    else if (value === (value | 0)) this.#emit32(Op.BININT, value);
    else this.#long(BigInt(value));
  }

  #float(value: number): void {
    this.#emit(Op.BINFLOAT);
    const at = this.#reserve(8);
    this.#buffer.writeDoubleBE(value, at);
  }

  #long(value: bigint): void {
    const length = Math.floor(value.toString(2).length / 8) + 1;
    if (length > MAX_INTEGER_BYTES) throw this.#refusal('is an integer of over 2,000 bits');
    const hex = BigInt.asUintN(8 * length, value).toString(16);
    this.#emit(Op.LONG1, length);
    this.#append(Buffer.from(hex.padStart(2 * length, '0'), 'hex').reverse());
  }

  #text(text: string): void {
    if (PRINTABLE_ASCII.test(text)) {
      this.#emit32(Op.BINUNICODE, text.length);
      const start = this.#reserve(text.length);
      for (let at = 0; at < text.length; at++) this.#buffer[start + at] = text.charCodeAt(at);
      return;
    }
    const bytes = encodeText(text);
    this.#emit32(Op.BINUNICODE, bytes.length);
    this.#append(bytes);
  }

  #emit(first: number, second?: number): void {
    const at = this.#reserve(second === undefined ? 1 : 2);
    this.#buffer[at] = first;
    if (second !== undefined) this.#buffer[at + 1] = second;
  }

  #emit32(op: number, value: number): void {
    this.#emit(op);
    const at = this.#reserve(4);
    this.#buffer.writeInt32LE(value, at);
  }

  #append(bytes: Uint8Array): void {
    const at = this.#reserve(bytes.length);
    this.#buffer.set(bytes, at);
  }

  /** Returns where the bytes go. It may replace the buffer. */
  #reserve(count: number): number {
    this.#checkRoom(count);
    const at = this.#length;
    this.#length += count;
    if (this.#length > this.#buffer.length) {
      this.#buffer = Buffer.concat([this.#buffer], 2 * this.#length);
    }
    return at;
  }

  #checkRoom(count: number): void {
    if (this.#length + count <= MAX_HEADER_BYTES) return;
    const problem = `the tree would take over ${MAX_HEADER_BYTES} bytes besides its tensors`;
    throw unsupported(`${problem}; keep large values in tensors`);
  }

  #refusal(problem: string): Error {
    const subject = this.#path.length === 0 ? 'the tree' : quote(this.#path.map(String).join('.'));
    const holds =
      'tensors, numbers, strings, booleans, null, bytes, arrays, records, Maps and Sets';
    return invalid(`${subject} ${problem}; a PyTorch file holds ${holds}`);
  }
}
