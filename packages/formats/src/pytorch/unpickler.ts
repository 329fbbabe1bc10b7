// A pickle is a program for a stack machine. This machine builds only inert objects, and the one
// way for a pickle to reach code is through the fixed list in globals.ts.
import type { Cursor } from './cursor.js';
import { findGlobal, storageIdOf } from './globals.js';
import {
  Budget,
  Buildable,
  Collection,
  type CollectionKind,
  Global,
  instanceOf,
  itemsOf,
  malformed,
  type StorageId,
  textOf,
} from './objects.js';
import { Op } from './spec.js';

export interface Pickle {
  readonly root: unknown;
  /** Every reference to a storage, whether or not the root leads to it. */
  readonly storages: readonly StorageId[];
}

const SLOW_OPS: readonly number[] = [Op.INT, Op.LONG, Op.LONG1, Op.GLOBAL];
const STEPS_PER_SLOW_OP = 8;
const STEPS_OF_OP = Uint8Array.from({ length: 256 }, (_, op) =>
  SLOW_OPS.includes(op) ? STEPS_PER_SLOW_OP : 1,
);

/** Reads one pickle, and leaves the cursor after it. */
export const unpickle = (cursor: Cursor): Pickle => new Machine(cursor).run();

class Machine {
  readonly #cursor: Cursor;
  readonly #budget = new Budget();
  readonly #stack: unknown[] = [];
  /** The stack's height at each open MARK. */
  readonly #marks: number[] = [];
  readonly #memo: unknown[] = [];
  readonly #storages: StorageId[] = [];

  constructor(cursor: Cursor) {
    this.#cursor = cursor;
  }

  run(): Pickle {
    for (let op = this.#cursor.byte(); op !== Op.STOP; op = this.#cursor.byte()) {
      this.#budget.spend(STEPS_OF_OP[op]);
      const value = this.#step(op);
      if (value !== undefined) this.#stack.push(value);
    }
    return { root: this.#pop(), storages: this.#storages };
  }

  /** Returns what to push, if anything. */
  #step(op: number): unknown {
    const cursor = this.#cursor;
    switch (op) {
      case Op.PROTO:
        return void cursor.skip(1);
      case Op.FRAME:
        return void cursor.skip(8);
      case Op.MARK:
        return void this.#marks.push(this.#stack.length);
      case Op.POP:
        return void this.#pop();
      case Op.POP_MARK:
        return void this.#popMarked();

      case Op.NONE:
        return null;
      case Op.NEWTRUE:
      case Op.NEWFALSE:
        return op === Op.NEWTRUE;
      case Op.BININT1:
        return cursor.byte();
      case Op.BININT2:
        return cursor.unsigned(2);
      case Op.BININT:
        return cursor.int32();
      case Op.LONG1:
        return cursor.integer(cursor.byte());
      case Op.INT:
      case Op.LONG:
        return cursor.decimal();
      case Op.BINFLOAT:
        return this.#budget.float(cursor.float());
      case Op.SHORT_BINUNICODE:
        return this.#text(cursor.byte());
      case Op.BINUNICODE:
        return this.#text(cursor.unsigned(4));
      case Op.SHORT_BINSTRING:
        return this.#budget.bytes(cursor.textOrBytes(cursor.byte()));
      case Op.BINSTRING:
        return this.#budget.bytes(cursor.textOrBytes(cursor.unsigned(4)));
      case Op.SHORT_BINBYTES:
        return this.#budget.bytes(cursor.bytes(cursor.byte()));
      case Op.BINBYTES:
        return this.#budget.bytes(cursor.bytes(cursor.unsigned(4)));
      case Op.BYTEARRAY8:
        return this.#budget.bytes(cursor.bytes(cursor.length64()));

      case Op.EMPTY_LIST:
        return this.#budget.collection('list');
      case Op.EMPTY_DICT:
        return this.#budget.collection('dict');
      case Op.EMPTY_SET:
        return this.#budget.collection('set');
      case Op.EMPTY_TUPLE:
        return this.#budget.collection('tuple');
      case Op.TUPLE1:
      case Op.TUPLE2:
      case Op.TUPLE3:
        return this.#budget.collection('tuple', this.#popMany(op - Op.TUPLE1 + 1));
      case Op.TUPLE:
        return this.#budget.collection('tuple', this.#popMarked());
      case Op.FROZENSET:
        return this.#budget.collection('set', this.#popMarked());
      case Op.APPEND:
        return this.#add('list', this.#popMany(1));
      case Op.APPENDS:
        return this.#add('list', this.#popMarked());
      case Op.SETITEM:
        return this.#add('dict', this.#popMany(2));
      case Op.SETITEMS:
        return this.#add('dict', this.#popMarked());
      case Op.ADDITEMS:
        return this.#add('set', this.#popMarked());

      case Op.BINPUT:
        return this.#remember(cursor.byte());
      case Op.LONG_BINPUT:
        return this.#remember(cursor.unsigned(4));
      case Op.MEMOIZE:
        return this.#remember(this.#memo.length);
      case Op.BINGET:
        return this.#recall(cursor.byte());
      case Op.LONG_BINGET:
        return this.#recall(cursor.unsigned(4));

      case Op.GLOBAL:
        return findGlobal(cursor.line(), cursor.line());
      case Op.STACK_GLOBAL: {
        const [module, name] = this.#popMany(2);
        return findGlobal(textOf(module, 'a module'), textOf(name, 'a name'));
      }
      case Op.REDUCE:
      case Op.NEWOBJ: {
        const [callee, args] = this.#popMany(2);
        return instanceOf(Global, callee, 'a function').invoke(args, this.#budget);
      }
      case Op.BUILD:
        return this.#build(this.#pop());
      case Op.BINPERSID: {
        const storage = storageIdOf(this.#pop());
        this.#budget.spendOnObject();
        this.#storages.push(storage);
        return storage;
      }
      default:
        throw malformed(`it has the unknown instruction 0x${op.toString(16)}`);
    }
  }

  #text(length: number): string {
    this.#budget.spendOnObject();
    return this.#cursor.text(length);
  }

  #top(): unknown {
    this.#checkHeight(1);
    return this.#stack[this.#stack.length - 1];
  }

  #pop(): unknown {
    this.#checkHeight(1);
    return this.#stack.pop();
  }

  #popMany(count: number): unknown[] {
    this.#checkHeight(count);
    return this.#popFrom(this.#stack.length - count);
  }

  #popMarked(): unknown[] {
    const mark = this.#marks.pop();
    if (mark === undefined) throw malformed('a sequence has no start');
    return this.#popFrom(mark);
  }

  /** `splice` is several times slower for the few values that a tuple has. */
  #popFrom(height: number): unknown[] {
    const values = this.#stack.slice(height);
    for (let left = values.length; left > 0; left--) this.#stack.pop();
    return values;
  }

  #checkHeight(count: number): void {
    const floor = this.#marks.at(-1) ?? 0;
    if (this.#stack.length - floor < count) throw malformed('an instruction lacks its operands');
  }

  #add(kind: CollectionKind, items: readonly unknown[]): undefined {
    if (kind === 'dict' && items.length % 2 !== 0) throw malformed('a key has no value');
    const target = itemsOf(this.#top(), 'what gets items', kind);
    for (const item of items) target.push(item);
  }

  #remember(index: number): undefined {
    // Python counts up from 0 or 1, so this leaves room to spare.
    if (index > this.#cursor.position) throw malformed(`it numbers a value ${index}`);
    this.#memo[index] = this.#top();
  }

  #recall(index: number): unknown {
    const value = this.#memo[index];
    if (value === undefined) throw malformed(`it refers to value ${index}, which it never made`);
    return value;
  }

  #build(state: unknown): undefined {
    const target = this.#top();
    // A dict's attributes are dropped. A state dict keeps only its modules' versions there.
    if (target instanceof Collection && target.kind === 'dict') return;
    instanceOf(Buildable, target, 'what gets a state').build(state, this.#budget);
  }
}
