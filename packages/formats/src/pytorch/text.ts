// A pickle's text is UTF-8, except that half a surrogate pair is encoded as if it were a character.
// Python makes those from file names that are not valid text.
import { isUtf8 } from 'node:buffer';
import { malformed } from './objects.js';

const LEAD = 0xed;

export function encodeText(text: string): Buffer {
  const bytes = Buffer.from(text);
  // Each half has become U+FFFD, which has three bytes too.
  let [at, done] = [0, 0];
  for (const { index } of text.matchAll(/\p{Surrogate}/gu)) {
    at += Buffer.byteLength(text.slice(done, index));
    done = index;
    const unit = text.charCodeAt(index);
    bytes.set([LEAD, 0x80 | ((unit >> 6) & 0x3f), 0x80 | (unit & 0x3f)], at);
  }
  return bytes;
}

export function decodeText(bytes: Buffer): string {
  // Clearing one bit makes a half into a valid character, 0x800 lower. Comparing finds those again.
  const lowered = Buffer.from(bytes);
  for (let at = 1; at < bytes.length; at++) if (bytes[at - 1] === LEAD) lowered[at] &= ~0x20;
  if (!isUtf8(lowered)) throw malformed('a string is not UTF-8');
  const units = Buffer.from(lowered.toString(), 'utf16le');
  for (let at = 0, unit = 0; at < bytes.length; at++) {
    if (bytes[at] !== lowered[at]) units[2 * unit - 1] |= 0x08;
    if ((bytes[at] & 0xc0) !== 0x80) unit += bytes[at] >= 0xf0 ? 2 : 1;
  }
  return units.toString('utf16le');
}
