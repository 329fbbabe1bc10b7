// A .npy is the magic, two version bytes, the header's length, a Python dict as text, and then the
// elements. The length takes 2 bytes in version 1, and 4 in later ones. A .npz is a zip of them.

export const MAGIC = '\x93NUMPY';
export const LENGTH_POSITION = MAGIC.length + 2;
export const MEMBER_SUFFIX = '.npy';
