import type { CopyEngine, CopyPlan, HostSpan, RowCopy } from '@tensorferry/core';
import { describeBytes } from './access-log.js';
import { type ElementCopy, elementCopy, elementScale } from './casts.js';
import { flat, rowsApart, strided } from './footprint.js';
import type { Machine } from './machine.js';
import type { SimCall } from './options.js';
import { forEachElement } from './reference-copy.js';
import type { SimStream } from './scheduler.js';
import { PAGE_BYTES, type SimSegment } from './segment.js';
import { type Place, Submission } from './submission.js';

const PATTERN_WIDTHS = [1, 2, 4, 8, 16];
const MAX_ROW_COPY_BYTES = 2 ** 20;
const MOST_INLINE_PAIRS = 16;
const MAX_PITCH = 2 ** 31 - 1;

function isAllowed({ rows, rowBytes, dstPitch, srcPitch }: RowCopy): boolean {
  const sized = rows > 0 && rowBytes > 0 && rows * rowBytes <= MAX_ROW_COPY_BYTES;
  const pitched = [dstPitch, srcPitch].every((pitch) => pitch >= 0 && pitch <= MAX_PITCH);
  return sized && pitched && (rows === 1 || dstPitch >= rowBytes);
}

function moveBytes(dst: SimSegment, to: number, src: SimSegment, from: number, nbytes: number) {
  dst.write(to, nbytes, (piece, done) => src.read(from + done, piece));
}

/** Returns a way to read the scales and biases when the work runs. */
function takeFactors(
  work: Submission,
  device: number,
  factors: Float32Array | Place,
  count: number,
) {
  const pairs = new Float32Array(2 * count);
  const inline = factors instanceof Float32Array;
  if (inline !== count <= MOST_INLINE_PAIRS || (inline && factors.length !== pairs.length)) {
    work.forbid('invalid-call', `has its ${count} pairs of factors in the wrong form`);
  } else if (inline) pairs.set(factors);
  if (inline) return () => pairs;
  const { segment, offset } = factors;
  work.device('reads', factors, flat(0, pairs.byteLength), 8);
  if (factors.device !== device) work.forbid('wrong-device', 'has its factors on another device');
  return () => {
    segment.read(offset, new Uint8Array(pairs.buffer));
    return pairs;
  };
}

export function createCopyEngine(machine: Machine): CopyEngine<SimSegment, SimStream | undefined> {
  const { scheduler, settings } = machine;
  /** Without streams, each device has a hidden one, which is waited for after every call. */
  const hiddenStreams = settings.without.includes('streams')
    ? machine.devices.map(({ name }, index) => scheduler.createStream(index, name))
    : [];

  /** Begins a call whose work belongs on `device`. */
  function begin(call: SimCall, device: number, given: SimStream | undefined): Submission {
    machine.enter(call, given?.device ?? device);
    const stream = given ?? hiddenStreams[device] ?? machine.refuse(call, 'no stream was given');
    return new Submission(machine, call, stream).on(device);
  }

  function copyFlat(work: Submission, dst: Place, src: Place, nbytes: number): void {
    const { segment: target, offset: to } = dst;
    const { segment: source, offset: from } = src;
    work
      .device('writes', dst, flat(0, nbytes))
      .device('reads', src, flat(0, nbytes))
      .submit(nbytes, () => moveBytes(target, to, source, from, nbytes));
  }

  function copyElements(
    work: Submission,
    device: number,
    plan: CopyPlan,
    dst: Place,
    src: Place,
    copyAt: (index: readonly number[]) => ElementCopy,
  ): void {
    const { shape, dstWidth, srcWidth } = plan;
    const { segment: target, offset: to } = dst;
    const { segment: source, offset: from } = src;
    work
      .device('writes', dst, strided(shape, plan.dstStrides, dstWidth), dstWidth)
      .device('reads', src, strided(shape, plan.srcStrides, srcWidth), srcWidth);
    for (const segment of [target, source]) {
      if (segment.device !== device && !machine.devices[device].peers.has(segment.device)) {
        work.forbid('no-peer-access', `touches ${segment.name} without peer access`);
      }
    }
    work.submit(plan.count * dstWidth, () => {
      forEachElement(plan, to, from, (dstAt, srcAt, index) => {
        const [dstPage, srcPage] = [target.writable(dstAt).view, source.readable(srcAt).view];
        copyAt(index)(dstPage, dstAt % PAGE_BYTES, srcPage, srcAt % PAGE_BYTES);
      });
    });
  }

  /** Returns a way to read `span` later that reports any change since now. */
  function watch(span: HostSpan): () => Uint8Array {
    const range = flat(span.address, span.nbytes);
    // A queued download is entitled to change it. If that is a race, it is reported as one.
    const awaitsDownload = machine.hostLog.conflicts(range, false, ({ ran }) => ran).length > 0;
    const before = awaitsDownload ? undefined : Buffer.from(span.bytes());
    return () => {
      const bytes = span.bytes();
      if (before && !before.equals(bytes)) {
        const description = `host ${describeBytes(range)} changed while a write was queued to read them`;
        machine.hazards.report('host-source-changed', description);
      }
      return bytes;
    };
  }

  return {
    write(dst, src, stream) {
      const { segment, offset } = dst;
      const { nbytes } = src;
      const work = begin('write', dst.device, stream)
        .device('writes', dst, flat(0, nbytes))
        .host('reads', src);
      const readSource = watch(src);
      work.submit(nbytes, () => {
        const bytes = readSource();
        segment.write(offset, nbytes, (piece, done) => {
          piece.set(bytes.subarray(done, done + piece.length));
        });
      });
    },

    read(dst, src, stream) {
      const { segment, offset } = src;
      const { nbytes } = dst;
      begin('read', src.device, stream)
        .host('writes', dst)
        .device('reads', src, flat(0, nbytes))
        .submit(nbytes, () => segment.read(offset, dst.bytes().subarray(0, nbytes)));
    },

    copy(dst, src, nbytes, stream) {
      const work = begin('copy', src.device, stream);
      if (dst.device !== src.device) work.forbid('wrong-device', 'spans two devices');
      copyFlat(work, dst, src, nbytes);
    },

    copyPeer(dst, src, nbytes, stream) {
      copyFlat(begin('copyPeer', src.device, stream), dst, src, nbytes);
    },

    copyMany(device, copies, stream) {
      const work = begin('copyMany', device, stream);
      let nbytes = 0;
      for (const copy of copies) {
        const { dst, src, rows, rowBytes } = copy;
        const bytesAt = (pitch: number) => rowsApart(rows, rowBytes, pitch);
        work
          .device('writes', dst, bytesAt(copy.dstPitch))
          .device('reads', src, bytesAt(copy.srcPitch));
        if (dst.device !== device || src.device !== device) {
          work.forbid('wrong-device', 'spans two devices');
        }
        if (!isAllowed(copy)) work.forbid('invalid-call', 'has rows that the contract forbids');
        nbytes += rows * rowBytes;
      }
      const kept = copies.map((copy) => ({ ...copy, dst: { ...copy.dst }, src: { ...copy.src } }));
      work.submit(nbytes, () => {
        for (const { dst, src, rows, rowBytes, dstPitch, srcPitch } of kept) {
          for (let row = 0; row < rows; row++) {
            const [to, from] = [dst.offset + row * dstPitch, src.offset + row * srcPitch];
            moveBytes(dst.segment, to, src.segment, from, rowBytes);
          }
        }
      });
      return true;
    },

    fill(dst, pattern, nbytes, stream) {
      const { segment, offset } = dst;
      const kept = Buffer.from(pattern);
      const work = begin('fill', dst.device, stream);
      work.device('writes', dst, flat(0, nbytes), kept.length);
      if (!PATTERN_WIDTHS.includes(kept.length) || nbytes % kept.length !== 0) {
        work.forbid('misaligned', `repeats a pattern of ${kept.length} bytes over ${nbytes}`);
      }
      work.submit(nbytes, () => {
        segment.write(offset, nbytes, (piece) => {
          Buffer.from(piece.buffer, piece.byteOffset, piece.length).fill(kept);
        });
      });
      return true;
    },

    planStrided(device, plan) {
      machine.enter('planStrided', device);
      const copy = elementCopy(plan.dstDType, plan.srcDType, plan.srcWidth);
      if (!copy) return undefined;
      return (dst, src, stream) => {
        copyElements(begin('stridedCopy', device, stream), device, plan, dst, src, () => copy);
      };
    },

    planScaled(device, plan) {
      machine.enter('planScaled', device);
      const scale = elementScale(plan.dstDType, plan.srcDType);
      if (!scale) return undefined;
      const { shape, factorDim } = plan;
      const count = factorDim === undefined ? 1 : shape[factorDim];
      return (dst, src, factors, stream) => {
        const work = begin('scaledCopy', device, stream);
        const readPairs = takeFactors(work, device, factors, count);
        let pairs: Float32Array | undefined;
        copyElements(work, device, plan, dst, src, (index) => {
          pairs ??= readPairs();
          const at = factorDim === undefined ? 0 : 2 * index[factorDim];
          return scale.bind(undefined, pairs[at], pairs[at + 1]);
        });
      };
    },

    enablePeerAccess(device, peer) {
      const { peers } = machine.enter('enablePeerAccess', device);
      machine.working('enablePeerAccess', peer);
      const { peerAccess } = settings;
      const granted = typeof peerAccess === 'function' ? peerAccess(device, peer) : peerAccess;
      if (granted) peers.add(peer);
      return granted;
    },
  };
}
