export const tune = {
  noRows: false,
  longRow: 128,
  rowsU: 4,
  tileBytes: 16384,
  imageBytes: 20480,
  minTileBytes: 4096,
  tilesPerSm: 4,
  sector: 32,
  srcOrder: false,
  dstBias: 1,
};
