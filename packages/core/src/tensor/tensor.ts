import { inspect } from 'node:util';
import { checkNoMore, checkOptions } from '../checks.js';
import { copy, copyAsync } from '../copy/copy.js';
import { fill, fillAsync } from '../copy/fill.js';
import type { Region } from '../copy/region.js';
import { copyScaledAsync } from '../copy/scaled.js';
import { checkDType, type DType, dtypeWidth, type TypedArrayOf } from '../dtype.js';
import { invalid, show, showList } from '../errors.js';
import { checkBounds, checkShape, checkStrided, Layout, sameNumbers } from '../layout/layout.js';
import { type ConcreteFormat, hasFormat, layoutFor } from '../layout/memory-format.js';
import * as views from '../layout/views.js';
import { asyncCall, blockingCall, type Call, completion } from '../order/call.js';
import { Task } from '../order/task.js';
import { currentContext } from '../runtime/context.js';
import type { Device, DeviceLike } from '../runtime/device.js';
import { checkAligned } from './borrow.js';
import {
  type AsyncOptions,
  convert,
  convertAsync,
  type DTypeAfter,
  type Target,
  type ToOptions,
} from './convert.js';
import { dataOf, withData } from './data.js';
import { Decoder, readableDType } from './decode.js';
import { describe, summary } from './describe.js';
import { type Access, type Loan, withSegment, withSegmentAsync } from './lend.js';
import { arrayFor, checkNestable, checkOneElement, readOne } from './read.js';
import { copyWith, SCALE_OPTIONS, type ScaleOptions, scalingOf } from './scaling.js';
import type { Scope } from './scope.js';
import { disposed, Storage } from './storage.js';
import { type Nested, patternOf, type Scalar, type ValueOf } from './values.js';

export interface ResizeOptions {
  memoryFormat?: ConcreteFormat | undefined;
}

/**
 * Elements of one dtype on one device. An *owner* keeps its storage alive until it is disposed; a
 * *view* costs nothing, and lives as long as any owner of its storage does.
 */
export class Tensor<D extends DType = DType> {
  readonly #storage: Storage;
  readonly #dtype: D;
  readonly #width: number;
  #layout: Layout;
  /** While async resizes are under way: what to go back to if the latest fails. */
  #lastGoodLayout: Layout | undefined;
  #role: 'view' | 'owner' | 'disposed' = 'view';
  #scope: Scope | undefined;

  /** @internal */
  constructor(storage: Storage, layout: Layout, dtype: D, width = dtypeWidth(dtype)) {
    if (!(storage instanceof Storage))
      throw invalid('Tensor', 'use tensor(), empty() or fromBuffer()');
    this.#storage = storage;
    this.#layout = layout;
    this.#dtype = dtype;
    this.#width = width;
  }

  get shape(): readonly number[] {
    return this.#layout.publicShape;
  }

  /** In elements. They may be zero or negative. */
  get strides(): readonly number[] {
    return this.#layout.publicStrides;
  }

  /** In elements, from the start of the storage. */
  get offset(): number {
    return this.#layout.offset;
  }

  get dtype(): D {
    return this.#dtype;
  }

  get device(): Device {
    return this.#storage.device;
  }

  get storage(): Storage {
    return this.#storage;
  }

  get numel(): number {
    return this.#layout.numel;
  }

  get nbytes(): number {
    return this.#layout.numel * this.#width;
  }

  get pinned(): boolean {
    return this.#storage.memory?.pinned ?? false;
  }

  isContiguous(format: ConcreteFormat = 'contiguous'): boolean {
    return hasFormat('isContiguous', this.#layout, format);
  }

  // Views. A negative dimension or index counts from the end.

  permute(...dims: number[]): Tensor<D> {
    return this.#view('permute', views.permute(this.#layout, dims));
  }

  transpose(a: number, b: number): Tensor<D> {
    return this.#view('transpose', views.transpose(this.#layout, a, b));
  }

  /** Like an array's `slice`, it stops at the ends of the dimension. */
  slice(dim: number, start?: number, end?: number, step?: number): Tensor<D> {
    return this.#view('slice', views.slice(this.#layout, dim, start, end, step));
  }

  narrow(dim: number, start: number, length: number): Tensor<D> {
    return this.#view('narrow', views.narrow(this.#layout, dim, start, length));
  }

  select(dim: number, index: number): Tensor<D> {
    return this.#view('select', views.select(this.#layout, dim, index));
  }

  flip(...dims: number[]): Tensor<D> {
    return this.#view('flip', views.flip(this.#layout, dims));
  }

  /** Repeats dimensions of size 1. A size of -1 keeps the present one. */
  expand(shape: readonly number[]): Tensor<D> {
    return this.#view('expand', views.expand(this.#layout, shape, this.#width));
  }

  squeeze(dim?: number): Tensor<D>;
  squeeze(dim?: number, extra?: unknown): Tensor<D> {
    checkNoMore('squeeze', extra, 'squeeze one dimension at a time');
    return this.#view('squeeze', views.squeeze(this.#layout, dim));
  }

  unsqueeze(dim: number): Tensor<D> {
    return this.#view('unsqueeze', views.unsqueeze(this.#layout, dim));
  }

  /** One size may be -1. Throws if the strides do not allow it; `reshape` copies instead. */
  view(shape: readonly number[]): Tensor<D> {
    const layout = views.reshape(this.#layout, views.resolveShape('view', shape, this.numel));
    if (layout) return this.#view('view', layout);
    throw invalid('view', `${this.#layout} cannot be seen as ${showList(shape)}; use reshape`);
  }

  asStrided(shape: readonly number[], strides: readonly number[], offset = this.offset): Tensor<D> {
    return this.#view('asStrided', checkStrided('asStrided', shape, strides, offset, this.#width));
  }

  /** The same bytes as another dtype. Another width changes the size of the last dimension. */
  bitcast<E extends DType>(dtype: E): Tensor<E> {
    const width = dtypeWidth(checkDType('bitcast', dtype));
    const { memory } = this.region('bitcast');
    if (memory.borrowed) checkAligned('bitcast', memory.device, memory.pointer ?? 0, dtype);
    return new Tensor(this.#storage, views.rewidth(this.#layout, this.#width, width), dtype);
  }

  // Owners.

  /** Shares this tensor's memory when nothing changes. */
  to<E extends DType>(target: E | (ToOptions & { dtype: E })): Tensor<E>;
  to<T extends DeviceLike | ToOptions>(target: T): Tensor<DTypeAfter<T, D>>;
  to(target: Target, extra?: unknown): Tensor {
    checkNoMore('to', extra, 'pass one { device, dtype }');
    return convert('to', this, target);
  }

  toAsync<E extends DType>(
    target: E | (ToOptions & AsyncOptions & { dtype: E }),
  ): Promise<Tensor<E>>;
  toAsync<T extends DeviceLike | (ToOptions & AsyncOptions)>(
    target: T,
  ): Promise<Tensor<DTypeAfter<T, D>>>;
  async toAsync(target: Target, extra?: unknown): Promise<Tensor> {
    checkNoMore('toAsync', extra, 'pass one { device, dtype, signal }');
    return convertAsync(this, target);
  }

  contiguous(memoryFormat: ConcreteFormat = 'contiguous'): Tensor<D> {
    hasFormat('contiguous', this.#layout, memoryFormat);
    return convert('contiguous', this, { memoryFormat }) as Tensor<D>;
  }

  /** `view` where the strides allow it, and otherwise a copy. */
  reshape(shape: readonly number[]): Tensor<D> {
    const sizes = views.resolveShape('reshape', shape, this.numel);
    const layout = views.reshape(this.#layout, sizes);
    if (layout) return this.#view('reshape', layout).own(currentContext().scope);
    const result = convert('reshape', this, { memoryFormat: 'contiguous' }) as Tensor<D>;
    result.#layout = Layout.rowMajor(sizes);
    return result;
  }

  clone(): Tensor<D>;
  clone(extra?: unknown): Tensor<D> {
    checkNoMore('clone', extra, 'use to({ copy: true, ... })');
    return convert('clone', this, { copy: true }) as Tensor<D>;
  }

  /** Another owner of the same memory, which belongs to no scope. */
  retain(): Tensor<D> {
    return this.#view('retain', this.#layout).own(undefined);
  }

  // In place.

  /** Broadcasts and casts the source, which may be on any device and may overlap this tensor. */
  copyFrom(src: Tensor, options?: ScaleOptions): this {
    const operation = 'copyFrom';
    if (options !== undefined) checkOptions(operation, options, SCALE_OPTIONS);
    copyWith(
      operation,
      this.region(operation),
      checkTensor(operation, src).region(operation),
      options,
    );
    return this;
  }

  async copyFromAsync(src: Tensor, options: ScaleOptions & AsyncOptions = {}): Promise<this> {
    const operation = 'copyFromAsync';
    const call = callWith(operation, options, SCALE_OPTIONS);
    const to = this.region(operation);
    const from = checkTensor(operation, src).region(operation);
    const scaling = scalingOf(operation, options, to, from.dtype);
    await (scaling ? copyScaledAsync(call, to, from, scaling) : copyAsync(call, to, from));
    return this;
  }

  fill(value: Scalar): this {
    const pattern = patternOf('fill', value, this.#dtype);
    fill(blockingCall('fill'), this.region('fill'), pattern);
    return this;
  }

  async fillAsync(value: Scalar, options: AsyncOptions = {}): Promise<this> {
    const call = callWith('fillAsync', options);
    const pattern = patternOf(call.operation, value, this.#dtype);
    await fillAsync(call, this.region(call.operation), pattern);
    return this;
  }

  /** Restrides without moving elements, and grows the storage with zeros if it is too small. */
  resize(shape: readonly number[], options: ResizeOptions = {}): this {
    const layout = this.#resized('resize', shape, options);
    if (layout !== this.#layout)
      this.#storage.growNow(blockingCall('resize'), layout.end * this.#width);
    this.#layout = layout;
    this.#lastGoodLayout = undefined;
    return this;
  }

  /** The shape changes at once, and later calls queue behind the move. If that fails, it changes back. */
  async resizeAsync(shape: readonly number[], options: ResizeOptions = {}): Promise<this> {
    const call = asyncCall('resizeAsync');
    const layout = this.#resized(call.operation, shape, options);
    if (layout === this.#layout) return this;
    const growing = this.#storage.growLater(call, layout.end * this.#width);
    this.#lastGoodLayout = growing && (this.#lastGoodLayout ?? this.#layout);
    this.#layout = layout;
    if (!growing) return this;
    try {
      await growing;
      this.#lastGoodLayout &&= layout;
    } finally {
      if (this.#layout === layout) {
        this.#layout = this.#lastGoodLayout ?? layout;
        this.#lastGoodLayout = undefined;
      }
    }
    await completion(call, this.device);
    return this;
  }

  // Reading: row-major copies, from any device.

  /** Nested arrays, or one value for a scalar. */
  toArray(): Nested<ValueOf<D>> {
    const dtype = this.#checkDecodable('toArray');
    const array = this.#read('toArray', dtype, dtype);
    return new Decoder(array, this.#dtype, this.#layout.shape).nest() as Nested<ValueOf<D>>;
  }

  async toArrayAsync(options: AsyncOptions = {}): Promise<Nested<ValueOf<D>>> {
    const dtype = this.#checkDecodable('toArrayAsync');
    const { shape } = this.#layout;
    const array = await this.#readAsync('toArrayAsync', dtype, dtype, options);
    const nesting = new Task(new Decoder(array, this.#dtype, shape).nestInTurns());
    return (await nesting.value()) as Nested<ValueOf<D>>;
  }

  /** 16- and 8-bit floats come as their bits, and complex numbers as pairs. */
  toTypedArray(): TypedArrayOf<D> {
    return this.#read('toTypedArray', this.#dtype, this.#dtype);
  }

  toTypedArrayAsync(options: AsyncOptions = {}): Promise<TypedArrayOf<D>> {
    return this.#readAsync('toTypedArrayAsync', this.#dtype, this.#dtype, options);
  }

  toBytes(): Uint8Array<ArrayBuffer> {
    return this.#read('toBytes', this.#dtype, 'uint8');
  }

  toBytesAsync(options: AsyncOptions = {}): Promise<Uint8Array<ArrayBuffer>> {
    return this.#readAsync('toBytesAsync', this.#dtype, 'uint8', options);
  }

  item(): ValueOf<D> {
    checkOneElement('item', this.numel);
    const dtype = readableDType('item', this.#dtype);
    return new Decoder(readOne(this.region('item'), dtype), this.#dtype, []).nest() as ValueOf<D>;
  }

  async itemAsync(options: AsyncOptions = {}): Promise<ValueOf<D>> {
    checkOneElement('itemAsync', this.numel);
    const dtype = this.#checkDecodable('itemAsync');
    const array = await this.#readAsync('itemAsync', dtype, dtype, options);
    return new Decoder(array, this.#dtype, []).nest() as ValueOf<D>;
  }

  /** The host memory itself, once pending work is done. It stays valid after a dispose. */
  data(): TypedArrayOf<D> {
    return dataOf(this);
  }

  /** `data()` for services: it waits without blocking, and later calls wait for `fn` to settle. */
  withData<T>(access: Access, fn: (array: TypedArrayOf<D>) => T): Promise<Awaited<T>> {
    return withData(this, access, fn);
  }

  /** Lends the memory and the current stream to code that queues its own work before it returns. */
  withSegment<T>(access: Access, fn: (loan: Loan) => T): T {
    return withSegment(this, access, fn);
  }

  withSegmentAsync<T>(access: Access, fn: (loan: Loan) => T): Promise<T> {
    return withSegmentAsync(this, access, fn);
  }

  /** Disposing the last owner frees the memory, after pending work. On a view it does nothing. */
  dispose(): void {
    if (this.#role !== 'owner') return;
    this.#role = 'disposed';
    this.joinScope(undefined);
    this.#storage.dropOwner();
  }

  [Symbol.dispose](): void {
    this.dispose();
  }

  toString(): string {
    return summary(this);
  }

  /** @internal */
  [inspect.custom](): string {
    return describe(this);
  }

  /** @internal */
  get layout(): Layout {
    return this.#layout;
  }

  /** @internal */
  get isView(): boolean {
    return this.#role === 'view';
  }

  /** @internal Makes this view an owner. */
  own(scope: Scope | undefined): this {
    this.#role = 'owner';
    this.#storage.owners++;
    this.joinScope(scope);
    return this;
  }

  /** @internal */
  joinScope(scope: Scope | undefined): void {
    this.#scope?.owners?.delete(this);
    this.#scope = scope;
    scope?.owners?.add(this);
  }

  /** @internal Checks that the elements can be reached now. */
  region(operation: string, layout = this.#layout): Region {
    if (this.#role === 'disposed') throw disposed(operation);
    const memory = this.#storage.live(operation);
    checkBounds(operation, layout, this.#width, this.#storage.nbytes);
    return { memory, layout, dtype: this.#dtype };
  }

  #view(operation: string, layout: Layout): Tensor<D> {
    this.region(operation, layout);
    return new Tensor(this.#storage, layout, this.#dtype, this.#width);
  }

  #resized(operation: string, shape: readonly number[], options: ResizeOptions): Layout {
    checkOptions(operation, options, ['memoryFormat']);
    const sizes = checkShape(operation, shape, this.#width);
    this.region(operation, NO_ELEMENTS);
    const { memoryFormat } = options;
    if (memoryFormat === undefined && sameNumbers(sizes, this.#layout.shape)) return this.#layout;
    return layoutFor(operation, sizes, memoryFormat ?? 'contiguous', this.offset);
  }

  #checkDecodable(operation: string): DType {
    checkNestable(operation, this.#layout.shape, this.#dtype);
    return readableDType(operation, this.#dtype);
  }

  #read<E extends DType>(operation: string, dtype: DType, seenAs: E): TypedArrayOf<E> {
    const { array, region } = arrayFor(operation, this, dtype, seenAs);
    copy(operation, region, this.region(operation));
    return array;
  }

  async #readAsync<E extends DType>(
    operation: string,
    dtype: DType,
    seenAs: E,
    options: AsyncOptions,
  ): Promise<TypedArrayOf<E>> {
    const call = callWith(operation, options);
    const { array, region } = arrayFor(operation, this, dtype, seenAs);
    await copyAsync(call, region, this.region(operation));
    return array;
  }
}

const NO_ELEMENTS = Layout.rowMajor([0]);

function callWith(operation: string, options: AsyncOptions, others: string[] = []): Call {
  checkOptions(operation, options, [...others, 'signal']);
  return asyncCall(operation, options.signal);
}

/** @internal */
export function checkTensor(operation: string, value: unknown): Tensor {
  if (value instanceof Tensor) return value;
  throw invalid(
    operation,
    `expected a Tensor, not ${show(value)}; wrap it with tensor() or fromBuffer()`,
  );
}
