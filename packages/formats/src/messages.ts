import { FerryError } from '@tensorferry/core';

const LONGEST_QUOTE = 200;

/** Text from a file or a caller, kept short and unable to steer a terminal. */
export function quote(text: string): string {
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

/** Starts one of our errors with the call and its file. Node's and the caller's pass unchanged. */
export function attribute(error: unknown, call: string, file: string | undefined): unknown {
  if (!(error instanceof FerryError)) return error;
  const subject = file === undefined ? call : `${call} ${quote(file)}`;
  // Core names the call that it was given, which is not the one that the user made.
  const problem = error.message.replace(/^(emptyAll|readInto|writeFrom): /, '');
  return new FerryError(error.code, `${subject}: ${problem}`, { cause: error });
}
