import { fileURLToPath } from 'node:url';
import { buildAddon } from '../gpu/scripts/build-addon.mjs';

const folder = (name) => fileURLToPath(new URL(name, import.meta.url));

await buildAddon({ type: 'hip', vendorFolder: folder('native'), buildFolder: folder('build') });
