import { fileURLToPath } from 'node:url';
import { buildAddon } from '../gpu/scripts/build-addon.mjs';
import { buildImages } from './scripts/build-images.mjs';

const folder = (name) => fileURLToPath(new URL(name, import.meta.url));

await Promise.all([
  buildAddon({ type: 'cuda', vendorFolder: folder('native'), buildFolder: folder('build') }),
  buildImages(folder('build')),
]);
