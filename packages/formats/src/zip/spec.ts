// A zip is its members, each a local header and then its data, followed by a directory of them all.

export const LOCAL_SIGNATURE = 0x04034b50;
/** Before the name and the extra fields, whose lengths are its last four bytes. */
export const LOCAL_HEADER_BYTES = 30;

export const STORED = 0;
export const DEFLATED = 8;
