// `JSON.parse` on a whole header would hide duplicate names, reorder numeric ones, and let 100 MB
// of brackets exhaust the heap. So an object is first cut into members, each parsed on its own.
import { badFile, quote } from './messages.js';

/** More than the largest header has room for as tensors. V8's objects crawl far beyond it. */
const MAX_MEMBERS = 2 ** 21;

export function parseJson(text: string, subject: string, cure?: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    throw badFile(`${subject} is not valid JSON near ${quote(text)}`, cure);
  }
}

/** Yields each member's name and the unchecked text of its value, in one pass. */
export function* jsonMembers(
  text: string,
  subject: string,
  cure?: string,
): Generator<[string, string]> {
  const object = text.trim();
  if (!object.startsWith('{') || !object.endsWith('}')) {
    throw badFile(`${subject} is not a whole JSON object`, cure);
  }
  const body = object.slice(1, -1).trim();
  if (body === '') return;
  const names = new Set<string>();
  for (let start = 0; start <= body.length; ) {
    const colon = findOutermost(body, COLON, start);
    const end = findOutermost(body, COMMA, colon);
    const key = body.slice(start, colon).trim();
    if (start === body.length) throw badFile(`${subject} has a comma after its last entry`, cure);
    const name = key.startsWith('"') ? parseJson(key, subject, cure) : undefined;
    if (typeof name !== 'string')
      throw badFile(`${subject} has ${quote(key)} in place of a name`, cure);
    const known = names.size;
    if (names.add(name).size === known) {
      throw badFile(`${subject} has the name ${quote(name)} twice`, cure);
    }
    if (known === MAX_MEMBERS) {
      throw badFile(`${subject} has more than ${MAX_MEMBERS} names`, cure);
    }
    yield [name, body.slice(colon + 1, end).trim()];
    start = end + 1;
  }
}

const [QUOTE, BACKSLASH, COLON, COMMA] = Buffer.from('"\\:,');
const [OPEN_OBJECT, CLOSE_OBJECT, OPEN_ARRAY, CLOSE_ARRAY] = Buffer.from('{}[]');

/** The next `separator` outside all strings and brackets, or the end of the text. */
function findOutermost(text: string, separator: number, start: number): number {
  let depth = 0;
  let inString = false;
  for (let at = start; at < text.length; at++) {
    const code = text.charCodeAt(at);
    if (code === QUOTE) inString = !inString;
    else if (inString) at += code === BACKSLASH ? 1 : 0;
    else if (code === OPEN_OBJECT || code === OPEN_ARRAY) depth++;
    else if (code === CLOSE_OBJECT || code === CLOSE_ARRAY) depth--;
    else if (code === separator && depth === 0) return at;
  }
  return text.length;
}
