export interface Kernels<_Segment = unknown, _Stream = unknown> {}
