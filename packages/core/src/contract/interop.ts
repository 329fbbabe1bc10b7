export interface Interop<_Segment = unknown, _Stream = unknown> {}
