import { FerryError } from '@tensorferry/core';

const LONGEST_QUOTE = 200;
/** Printable ASCII, less the quotation mark and the backslash. */
const PLAIN = /^[ !#-[\]-~]*$/;

/** Text from a file or a caller, kept short and unable to steer a terminal. */
export function quote(text: string): string {
  if (text.length <= LONGEST_QUOTE && PLAIN.test(text)) return `"${text}"`;
  const half = LONGEST_QUOTE / 2;
  const short = text.length > LONGEST_QUOTE ? `${text.slice(0, half)}…${text.slice(-half)}` : text;
  return JSON.stringify(short).replace(
    /[\p{Cc}\p{Cf}\p{Zl}\p{Zp}]/gu,
    (character) => `\\u{${character.codePointAt(0)?.toString(16)}}`,
  );
}

export const showShape = (shape: readonly number[]) => `[${shape.join(', ')}]`;

export const invalid = (problem: string) => new FerryError('INVALID_ARGUMENT', problem);

export const unsupported = (problem: string) => new FerryError('UNSUPPORTED', problem);

export const badFile = (problem: string, cure = 'download or export the file again') =>
  new FerryError('BAD_FILE', `${problem}; ${cure}`);

/** Says where one of our errors arose. Node's and the caller's pass unchanged. */
export function within(subject: string, error: unknown): unknown {
  if (!(error instanceof FerryError)) return error;
  // Core names the call that it was given, which is not the one that the user made.
  const problem = error.message.replace(/^(emptyAll|readInto|writeFrom): /, '');
  return new FerryError(error.code, `${subject}: ${problem}`, { cause: error });
}

/** Starts an error with the call and its file. */
export const attribute = (error: unknown, call: string, file: string | undefined): unknown =>
  within(file === undefined ? call : `${call} ${quote(file)}`, error);
