export type ErrorCode =
  | 'INVALID_ARGUMENT'
  | 'SHAPE_MISMATCH'
  | 'OUT_OF_BOUNDS'
  | 'OUT_OF_MEMORY'
  | 'DISPOSED'
  | 'NOT_RESIZABLE'
  | 'NO_DATA'
  | 'DEVICE_UNAVAILABLE'
  | 'DEVICE_FAULT'
  | 'BAD_FILE'
  | 'BAD_PLUGIN'
  | 'UNSUPPORTED';

/** What a backend throws. Core reads the fields, not the class, so any copy of core will do. */
export interface BackendError extends Error {
  code: ErrorCode;
  /** The device is lost until the process restarts. */
  fatal?: boolean;
  /** What the user can do about it, as `tensorferry doctor` prints it. */
  cure?: string;
}
